// Fills the tables behind the views. Waits and holds are those that ts-stat counts, and slices
// those that the page draws.
#pragma once

#include "analysis/run/run_meter.hpp"
#include "query/database.hpp"
#include "timeline/slices/slicer.hpp"

namespace tscope::eventlog::query {

/// Show it every event in any order, then `start` it, then add them in time order.
class run_tables final : private timeline::slice_sink, private wait_listener {
public:
  /// Only those of `wanted` are filled, or without that, all. The database must outlive this.
  run_tables(database& into, const std::optional<std::set<std::string>>& wanted);

  void preview(const event& each) { meter_.preview(each); }
  /// The facts must outlive this.
  void start(const log_facts& facts, time_window wanted);
  /// False once no later one matters.
  bool add(const event& each);
  void finish();

private:
  void on_wait(const counted_wait& wait) override;
  void on_hold(const counted_hold& hold) override;
  void on_slice(const timeline::slice& ended) override;
  void on_reading(const timeline::reading& taken) override;
  void add_sample(const event& sample);
  void add_names(const run_figures& run);

  std::uint64_t id_of_text(std::string_view text);
  std::uint64_t id_of_reason(stop_reason why);
  std::uint64_t index_of_site(std::uint32_t id);
  [[nodiscard]] std::uint64_t context_on(std::uint64_t engine) const;

  database* database_;
  run_meter meter_;
  std::optional<timeline::slicer> slicer_;
  sample_marker marks_;
  unsigned engines_ = 0;
  std::uint64_t now_ = 0;
  std::uint64_t samples_seen_ = 0;
  /// Each is there if it is wanted.
  std::optional<row_inserter> slices_, waits_, holds_, scopes_, samples_, frames_, messages_,
      counters_;
  statement new_text_;
  std::unordered_map<std::string, std::uint64_t> texts_;
  std::uint64_t last_text_ = 0;
  std::array<std::uint64_t, timeline::activity_count> states_{};
  std::vector<bool> has_reason_ = std::vector<bool>(1U << 16U);
};

} // namespace tscope::eventlog::query
