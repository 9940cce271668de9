// Counts sparks by their fates, both from their own events and from the runtime's counters.
#pragma once

#include "model/log_facts.hpp"
#include "timeline/graph/signals.hpp"

namespace tscope::eventlog {

struct spark_counts {
  std::uint64_t created = 0;
  std::uint64_t dud = 0;
  std::uint64_t overflowed = 0;
  std::uint64_t converted = 0;
  std::uint64_t collected = 0;
  std::uint64_t taken_back = 0;
  std::optional<std::uint64_t> stolen;
  std::optional<std::uint64_t> most_alive;

  /// With those that never came into a pool. `+RTS -s` counts so.
  [[nodiscard]] std::uint64_t attempted() const { return created + dud + overflowed; }
};

class spark_meter {
public:
  explicit spark_meter(unsigned engines) : counters_(engines) {}

  void on(instant /*at*/, spark_created /*created*/) { ++by_events_.created; }
  void on(instant /*at*/, spark_taken_back /*taken*/) { ++by_events_.taken_back; }
  void on(instant /*at*/, spark_taken taken) {
    ++by_events_.converted;
    if (taken.is_stolen) ++stolen_;
  }
  void on(instant at, const sparks_counted& counted);
  void on(instant /*at*/, const counts_folded& counts) {
    by_events_.created += counts.tasks + counts.taken_back;
    by_events_.converted += counts.tasks;
    by_events_.taken_back += counts.taken_back;
    by_events_.overflowed += counts.overflowed;
  }
  void on(graph::spark_offered /*offer*/) { alive_.rise(); }
  void on(const graph::spark_ended& /*ended*/) { alive_.fall(); }
  void count_overflow() { ++by_events_.overflowed; }

  void forget_counts();

  /// By their own events where the log `has_all_events`, since counters come only now and then.
  [[nodiscard]] spark_counts finish(const log_facts& facts, bool has_all_events) const;

private:
  struct engine_counters {
    spark_totals totals{};
    spark_totals before_window{};
    std::uint64_t remaining = 0;
  };

  [[nodiscard]] spark_counts by_counters() const;

  spark_counts by_events_;
  std::uint64_t stolen_ = 0;
  level alive_;
  std::vector<engine_counters> counters_;
  level remaining_;
};

} // namespace tscope::eventlog
