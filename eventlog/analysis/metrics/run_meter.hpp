#pragma once

#include "analysis/metrics/run_summary.hpp"
#include "analysis/profile/cost_centres.hpp"
#include "model/event_meaning.hpp"
#include "model/log_facts.hpp"

#include <set>

namespace tscope::eventlog {

/// Measures a run. Show it every event in any order, then `start` it, then add them in time order.
class run_meter {
public:
  run_meter(time_window wanted, const std::vector<what_if>& what_ifs);

  void preview(const event& each) {
    if (each.kind < seen_.size()) seen_[each.kind] = true;
    if (each.kind == id_of("string") || each.kind == id_of("arguments") ||
        each.kind == id_of("marker") || each.kind >= id_of("cost_centre"))
      note(each);
  }

  /// Throws std::runtime_error if the window misses the log.
  void start(const header& declared, const log_facts& facts);

  /// False once the window is over.
  bool add(const event& each);

  [[nodiscard]] const time_window& window() const { return summary_.window; }
  [[nodiscard]] engine_state state_of(std::uint16_t engine) const {
    return engines_->state_of(engine);
  }

  [[nodiscard]] task_graph::activity activity_of(std::uint16_t engine) const {
    return graph_->activity_of(engine);
  }

  /// Throws std::invalid_argument for a what-if that names nothing in the log.
  run_summary finish();

private:
  struct engine_notes {
    spark_totals sparks{};
    spark_totals sparks_before{};
    std::uint64_t remaining = 0;
    std::uint64_t allocated = 0;
    std::uint64_t allocated_before = 0;
    std::uint32_t context_aside = 0;
  };

  void note(const event& each);
  void open_window();
  void add_rare(const event& each, std::uint64_t now);
  void add_spark_taken(const event& each, std::uint64_t now);
  void add_stop(const event& each, std::uint64_t now);
  /// Mercury looks for a spark without stopping its context, and then goes on in it.
  void set_context_aside(std::uint16_t engine, std::uint64_t now);
  void take_context_up(std::uint16_t engine, std::uint64_t now) {
    if (std::uint32_t& context = notes_[engine].context_aside; context != 0) [[unlikely]]
      graph_->run_context(engine, std::exchange(context, 0), now);
  }
  void set_presence(std::uint16_t engine, bool is_present, std::uint64_t now);
  [[nodiscard]] bool has(std::uint16_t kind) const { return seen_[kind]; }
  [[nodiscard]] bool records(std::string_view event_class) const;
  void count_sparks();
  void weigh_critical_path();
  void judge_support();
  void mention_unseen_work();
  void doubt(certainty span_is, std::string reason);

  time_window wanted_;
  site_table sites_;
  cost_centre_table centres_;
  std::array<bool, 1100> seen_{};
  std::optional<std::string> classes_;
  /// What the tracer has said that the log lacks.
  std::set<std::string> gaps_;
  std::uint64_t excerpt_from_ = 0;
  const header* declared_ = nullptr;
  const log_facts* facts_ = nullptr;
  bool is_open_ = false;

  std::optional<engine_meter> engines_;
  std::optional<gc_meter> gc_;
  std::optional<task_graph> graph_;
  std::vector<engine_notes> notes_;
  level remaining_sparks_;
  run_summary summary_;
};

} // namespace tscope::eventlog
