// The worst examples of all that the page names, to which its rows and frames lead.
#pragma once

#include "analysis/findings/run_summary.hpp"
#include "text/json_writer.hpp"
#include "timeline/slices/slice.hpp"

#include <bitset>

namespace tscope::viewer {

struct example {
  eventlog::time_window during;
  /// None for a stretch of the whole run.
  std::uint16_t engine = eventlog::no_engine;
  std::uint8_t depth = 0;

  [[nodiscard]] std::uint64_t length() const { return during.to - during.from; }
};

/// The longest few, longest first.
class worst_examples {
public:
  void offer(const example& one) {
    if (one.length() > shortest_) [[unlikely]]
      keep(one);
  }
  void add(const worst_examples& more) {
    for (const example& each : more.all_) offer(each);
  }
  [[nodiscard]] const std::vector<example>& all() const { return all_; }

private:
  void keep(const example& one);

  std::uint64_t shortest_ = 0;
  std::vector<example> all_;
};

/// The innermost frame of a sample that is at one.
inline constexpr std::string_view contended_line = "<contended line>";

/// A lead is a kind and a name, such as "function:parse". The page uses it only as a key.
std::string lead_to(std::string_view kind, std::string_view name);
std::string lead_to_waits(eventlog::stop_reason why, const eventlog::site& place);
std::string lead_to_holds(std::uint32_t lock, const eventlog::site& place);
/// That of one thread, or the sum of those with one name.
std::string lead_to_account(const eventlog::thread_figures& account, bool is_sum);

using examples_by_lead = std::map<std::string, worst_examples>;

/// One thread may give it slices and events while another tells it of waits and holds.
class example_finder final : public eventlog::timeline::slice_sink, public eventlog::wait_listener {
public:
  void add(const eventlog::event& each);
  void on_slice(const eventlog::timeline::slice& ended) override;
  void on_wait(const eventlog::counted_wait& wait) override;
  void on_hold(const eventlog::counted_hold& hold) override;

  /// `sites` is the meter's, and `all` has those of the samples.
  [[nodiscard]] examples_by_lead finish(const eventlog::run_summary& run,
                                        eventlog::site_table& sites, examples_by_lead all) const;

private:
  static constexpr std::size_t most_contexts = 10'000;

  struct tenancy {
    std::uint64_t since = 0;
    worst_examples work{};
  };

  struct of_site {
    std::map<std::pair<eventlog::stop_status, eventlog::stop_detail>, worst_examples> waits;
    std::map<std::uint32_t, worst_examples> holds; ///< by lock
    /// Those for a lock that was taken here.
    worst_examples waits_caused;
  };

  void add_stretch(const eventlog::timeline::slice& stretch);
  std::vector<tenancy>& tenancies_of(std::uint16_t engine);
  of_site& at(const eventlog::site& place);
  [[nodiscard]] std::string label_of(const eventlog::named_thread& thread) const;
  void add_threads(const eventlog::run_summary& run, examples_by_lead& all) const;

  /// By engine, its latest work, with the preemptions inside it.
  std::vector<eventlog::timeline::slice> stretches_;
  std::unordered_map<std::uint32_t, worst_examples> by_site_id_;
  std::vector<std::vector<tenancy>> by_engine_;
  std::vector<worst_examples> by_context_;
  std::bitset<most_contexts> for_sparks_;
  worst_examples collections_;

  alignas(64) std::vector<of_site> by_site_index_;
};

/// An object with a list for each lead: the start, length, engine and depth of each example.
void write_examples(eventlog::json_writer& json, const examples_by_lead& all, std::uint64_t origin);

} // namespace tscope::viewer
