// Sparks and conjunctions.
#include "trace/engine/context_switch.hpp"
#include "trace/engine/record.hpp"

using namespace tscope::trace;

namespace {

template <class Out>
[[gnu::always_inline]] inline void
begin_conjunction(engine& self, Out& out, conjunction_state& conjunction, tscope_site site) {
  const std::uint64_t id = ++self.last_id;
  conjunction = {.log = out.log(),
                 .creator = self.number,
                 .has_untimed_ends = false,
                 .id = id,
                 .latest_cause = out.time(),
                 .others = {0}};
  out.template put<"conjunction_begin">(id, site);
}

template <class Out>
[[gnu::always_inline]] inline void create_spark(engine& self, Out& out, spark_state& spark,
                                                std::uint64_t conjunction) {
  const std::uint32_t number = ++self.last_spark;
  spark = {.log = out.log(), .number = number, .time = out.time(), .creator = self.number};
  self.shared.sparks.count_created();
  out.template put<"spark_create">();
  out.template put<"conjunction_spark">(conjunction, number);
}

/// Whether the spark, just counted as converted or fizzled, is to be logged.
template <class Out>
[[gnu::always_inline]] inline bool take_spark(engine& self, Out& out, const spark_state& spark) {
  if (!out.knows(spark.log)) [[unlikely]]
    return false;
  if (spark.creator != self.number) [[unlikely]] {
    out.after(spark.time);
    channel* creator = channels[spark.creator % max_engines];
    if (creator != nullptr) self.shared.sparks.took_from(creator->sparks);
  }
  return true;
}

template <class Out>
[[gnu::always_inline]] inline void fizzle_spark(engine& self, Out& out, const spark_state& spark) {
  if (spark.log != 0) [[likely]]
    self.shared.sparks.count_fizzled();
  if (take_spark(self, out, spark)) out.template put<"spark_fizzle">(spark.number, spark.creator);
}

void note_end_elsewhere(conjunction_state& conjunction, std::uint16_t engine, std::uint64_t time) {
  if (conjunction.others.add(engine)) {
    const std::atomic_ref latest(conjunction.latest_cause);
    std::uint64_t seen = latest.load(std::memory_order_relaxed);
    while (seen < time && !latest.compare_exchange_weak(seen, time, std::memory_order_relaxed)) {
    }
  } else if (const std::atomic_ref untimed(conjunction.has_untimed_ends);
             !untimed.load(std::memory_order_relaxed)) {
    untimed.store(true, std::memory_order_relaxed);
  }
}

/// When the last conjunct ended on another engine than this one. All have ended by now.
std::uint64_t latest_end_elsewhere(conjunction_state& conjunction, std::uint16_t engine) {
  if (conjunction.creator == engine && !conjunction.has_untimed_ends)
    return conjunction.latest_cause;
  conjunction.others.add(conjunction.creator);
  return conjunction.others.latest_time(engine);
}

template <class Out>
[[gnu::always_inline]] inline void end_conjunct(engine& self, Out& out,
                                                conjunction_state& conjunction) {
  if (!out.knows(conjunction.log)) [[unlikely]]
    return;
  if (conjunction.creator != self.number) [[unlikely]]
    note_end_elsewhere(conjunction, self.number, out.time());
  out.template put<"conjunct_end">(conjunction.id);
}

template <class Out>
[[gnu::always_inline]] inline void end_conjunction(engine& self, Out& out,
                                                   conjunction_state& conjunction) {
  if (!out.knows(std::exchange(conjunction.log, 0))) [[unlikely]]
    return;
  if (conjunction.creator != self.number || !conjunction.others.is_empty()) [[unlikely]]
    out.after(latest_end_elsewhere(conjunction, self.number));
  out.template put<"conjunction_end">(conjunction.id);
}

/// Reports come in bursts, and the graphs need no more than this.
constexpr std::uint64_t counters_interval_ns = 100'000;

} // namespace

void tscope_spark_create(tscope_spark* handle, const tscope_conjunction* parent,
                         tscope_site site) noexcept {
  if (handle == nullptr) return;
  handle->opaque[0] = 0;
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) TSCOPE_INLINE {
    const auto* conjunction = state_in<const conjunction_state>(parent);
    const bool has_parent = conjunction != nullptr && conjunction->log == self.log;
    create_spark(self, out, *state_in<spark_state>(handle), has_parent ? conjunction->id : 0);
    if (site != 0) out.template put<"spark_site">(site);
  });
}

void tscope_spark_run(const tscope_spark* handle, tscope_context* context) noexcept {
  record(TSCOPE_CLASS_SCHED | TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) {
    const auto* spark = state_in<const spark_state>(handle);
    const bool is_counted =
        spark != nullptr && spark->log != 0 && self.records(TSCOPE_CLASS_SPARKS);
    if (is_counted) self.shared.sparks.count_converted();
    const bool is_logged = is_counted && take_spark(self, out, *spark);
    if (context != nullptr && self.records(TSCOPE_CLASS_SCHED))
      switch_to(self, out, *state_in<context_state>(context), is_logged);
    if (!is_logged) return;
    if (spark->creator == self.number)
      out.template put<"spark_run">(spark->number);
    else
      out.template put<"spark_steal">(spark->creator, spark->number);
  });
}

void tscope_spark_fizzle(const tscope_spark* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine& self, auto& out) TSCOPE_INLINE {
    fizzle_spark(self, out, *state_in<const spark_state>(handle));
  });
}

void tscope_spark_overflow() noexcept {
  record(TSCOPE_CLASS_SPARKS, [](engine& self, auto& out) TSCOPE_INLINE {
    self.shared.sparks.count_overflowed();
    out.template put<"spark_overflow">();
  });
}

void tscope_spark_counters(const tscope_spark_counts* counts) noexcept {
  if (counts == nullptr) return;
  record_slowly(TSCOPE_CLASS_SCHED | TSCOPE_CLASS_SPARKS,
                [counts]<class Out>(engine& self, Out& out) {
                  self.shared.sparks.add_report(*counts);
                  if constexpr (Out::logs)
                    if (out.time() >= self.sparks_logged_at + counters_interval_ns)
                      self.log_sparks_if_changed(out);
                });
}

void tscope_conjunction_begin(tscope_conjunction* handle, tscope_site site) noexcept {
  if (handle == nullptr) return;
  handle->opaque[0] = 0;
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) TSCOPE_INLINE {
    begin_conjunction(self, out, *state_in<conjunction_state>(handle), site);
  });
}

void tscope_conjunct_begin(tscope_conjunction* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine&, auto& out) {
    conjunction_state& conjunction = *state_in<conjunction_state>(handle);
    if (!out.knows(conjunction.log)) return;
    out.after(std::atomic_ref(conjunction.latest_cause).load(std::memory_order_relaxed));
    out.template put<"conjunct_begin">(conjunction.id);
  });
}

void tscope_conjunct_end(tscope_conjunction* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine& self, auto& out) TSCOPE_INLINE {
    end_conjunct(self, out, *state_in<conjunction_state>(handle));
  });
}

void tscope_conjunction_end(tscope_conjunction* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine& self, auto& out) TSCOPE_INLINE {
    end_conjunction(self, out, *state_in<conjunction_state>(handle));
  });
}

void tscope_fork(tscope_conjunction* conjunction, tscope_spark* spark, tscope_site site) noexcept {
  if (conjunction == nullptr || spark == nullptr) return;
  conjunction->opaque[0] = spark->opaque[0] = 0;
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) TSCOPE_INLINE {
    begin_conjunction(self, out, *state_in<conjunction_state>(conjunction), site);
    create_spark(self, out, *state_in<spark_state>(spark), self.last_id);
  });
}

void tscope_take_back(tscope_conjunction* conjunction, const tscope_spark* spark) noexcept {
  if (conjunction == nullptr || spark == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) TSCOPE_INLINE {
    end_conjunct(self, out, *state_in<conjunction_state>(conjunction));
    fizzle_spark(self, out, *state_in<const spark_state>(spark));
  });
}

void tscope_join(tscope_conjunction* handle) noexcept {
  if (handle == nullptr) return;
  record(TSCOPE_CLASS_SPARKS, [handle](engine& self, auto& out) TSCOPE_INLINE {
    end_conjunct(self, out, *state_in<conjunction_state>(handle));
    end_conjunction(self, out, *state_in<conjunction_state>(handle));
  });
}
