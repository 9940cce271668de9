// The steps in the life of a spark or conjunction, of which each call takes one or two.
#pragma once

#include "trace/engine/writer.hpp"

namespace tscope::trace {

template <class Out>
[[gnu::always_inline]] inline void
begin_conjunction(engine& self, Out& out, conjunction_state& conjunction, tscope_site site) {
  const std::uint64_t id = ++self.last_id;
  conjunction = {
      .from = {out.log(), self.number}, .id = id, .latest_cause = out.time(), .others = {0}};
  out.template put<"conjunction_begin">(id, site);
}

template <class Out>
[[gnu::always_inline]] inline void create_spark(engine& self, Out& out, spark_state& spark,
                                                std::uint64_t conjunction) {
  const std::uint32_t number = ++self.last_spark;
  spark = {.from = {out.log(), self.number}, .time = out.time(), .number = number};
  // A pause may have begun since the call did, and then its fate is not counted either.
  if (spark.from.log != 0) [[likely]]
    self.shared.sparks.count_created();
  out.template put<"spark_create">();
  out.template put<"conjunction_spark">(conjunction, number);
}

/// Whether the spark, just counted as converted or fizzled, is to be logged.
template <class Out>
[[gnu::always_inline]] inline bool take_spark(engine& self, Out& out, const spark_state& spark) {
  if (!out.knows(spark.from.log)) [[unlikely]]
    return false;
  if (spark.from.engine != self.number) [[unlikely]] {
    out.after(spark.time);
    channel* creator = channels[spark.from.engine % max_engines];
    if (creator != nullptr) self.shared.sparks.took_from(creator->sparks);
  }
  return true;
}

template <class Out>
[[gnu::always_inline]] inline void fizzle_spark(engine& self, Out& out, const spark_state& spark) {
  if (spark.from.log != 0) [[likely]]
    self.shared.sparks.count_fizzled();
  if (take_spark(self, out, spark))
    out.template put<"spark_fizzle">(spark.number, spark.from.engine);
}

inline void note_end_elsewhere(conjunction_state& conjunction, std::uint16_t engine,
                               std::uint64_t time) {
  const std::atomic_ref latest(conjunction.latest_cause);
  std::uint64_t seen = latest.load(std::memory_order_relaxed);
  if (conjunction.others.add(engine)) {
    while (seen < time && !latest.compare_exchange_weak(seen, time, std::memory_order_relaxed)) {
    }
  } else if (seen < conjunction_state::has_untimed_ends) {
    latest.fetch_or(conjunction_state::has_untimed_ends, std::memory_order_relaxed);
  }
}

/// When the last conjunct ended on another engine than this one. All have ended by now.
inline std::uint64_t latest_end_elsewhere(conjunction_state& conjunction, std::uint16_t engine) {
  if (conjunction.from.engine == engine &&
      conjunction.latest_cause < conjunction_state::has_untimed_ends)
    return conjunction.latest_cause;
  conjunction.others.add(static_cast<std::uint16_t>(conjunction.from.engine));
  return conjunction.others.latest_time(engine);
}

template <class Out>
[[gnu::always_inline]] inline void end_conjunct(engine& self, Out& out,
                                                conjunction_state& conjunction) {
  if (!out.knows(conjunction.from.log)) [[unlikely]]
    return;
  if (conjunction.from.engine != self.number) [[unlikely]]
    note_end_elsewhere(conjunction, self.number, out.time());
  out.template put<"conjunct_end">(conjunction.id);
}

template <class Out>
[[gnu::always_inline]] inline void end_conjunction(engine& self, Out& out,
                                                   conjunction_state& conjunction) {
  if (!out.knows(std::exchange(conjunction.from.log, 0))) [[unlikely]]
    return;
  if (conjunction.from.engine != self.number || !conjunction.others.is_empty()) [[unlikely]] {
    out.after(latest_end_elsewhere(conjunction, self.number));
    out.note_other_engine();
  }
  out.template put<"conjunction_end">(conjunction.id);
}

} // namespace tscope::trace
