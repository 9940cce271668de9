// Sparks and conjunctions.
#include "support/adapter_calls.hpp"
#include "trace/engine/context_switch.hpp"
#include "trace/engine/record.hpp"

using namespace tscope::trace;

namespace {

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

void note_end_elsewhere(conjunction_state& conjunction, std::uint16_t engine, std::uint64_t time) {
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
std::uint64_t latest_end_elsewhere(conjunction_state& conjunction, std::uint16_t engine) {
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

// The three calls of a fork and its join, in any state.

[[gnu::noinline]] void fork_any(tscope_conjunction* conjunction, tscope_spark* spark,
                                tscope_site site) {
  conjunction->opaque[0] = spark->opaque[0] = 0;
  record_slowly(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) {
    begin_conjunction(self, out, *state_in<conjunction_state>(conjunction), site);
    create_spark(self, out, *state_in<spark_state>(spark), self.last_id);
  });
}

[[gnu::noinline]] void take_back_any(conjunction_state* conjunction, const spark_state* spark) {
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) {
    end_conjunct(self, out, *conjunction);
    fizzle_spark(self, out, *spark);
  });
}

[[gnu::noinline]] void join_any(conjunction_state* conjunction) {
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) {
    end_conjunct(self, out, *conjunction);
    end_conjunction(self, out, *conjunction);
  });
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
    const bool has_parent = conjunction != nullptr && conjunction->from.log == self.log;
    create_spark(self, out, *state_in<spark_state>(handle), has_parent ? conjunction->id : 0);
    if (site != 0) out.template put<"spark_site">(site);
  });
}

void tscope_spark_run(const tscope_spark* handle, tscope_context* context) noexcept {
  record(TSCOPE_CLASS_SCHED | TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) {
    const auto* spark = state_in<const spark_state>(handle);
    const bool is_counted =
        spark != nullptr && spark->from.log != 0 && self.records(TSCOPE_CLASS_SPARKS);
    if (is_counted) self.shared.sparks.count_converted();
    const bool is_logged = is_counted && take_spark(self, out, *spark);
    if (context != nullptr && self.records(TSCOPE_CLASS_SCHED))
      switch_to(self, out, *state_in<context_state>(context), is_logged);
    if (!is_logged) return;
    if (spark->from.engine == self.number)
      out.template put<"spark_run">(spark->number);
    else
      out.template put<"spark_steal">(spark->from.engine, spark->number);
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
    if (!out.knows(conjunction.from.log)) return;
    out.after(std::atomic_ref(conjunction.latest_cause).load(std::memory_order_relaxed) &
              ~conjunction_state::has_untimed_ends);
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
  if (conjunction == nullptr || spark == nullptr) [[unlikely]]
    return;
  const auto fork = [=](engine& self, writer& out) TSCOPE_INLINE {
    const origin here = self.here;
    const std::uint64_t id = ++self.last_id;
    const std::uint32_t number = ++self.last_spark;
    self.shared.sparks.count_created();
    *state_in<conjunction_state>(conjunction) = {here, id, out.time(), {0}};
    *state_in<spark_state>(spark) = {here, out.time(), number};
    out.prefetch();
    out.put<"conjunction_begin">(id, site);
    out.put<"spark_create">();
    out.put<"conjunction_spark">(id, number);
  };
  if (!try_record(has_quick_room, fork)) [[unlikely]]
    fork_any(conjunction, spark, site);
}

void tscope_take_back(tscope_conjunction* conjunction_handle,
                      const tscope_spark* spark_handle) noexcept {
  if (conjunction_handle == nullptr || spark_handle == nullptr) [[unlikely]]
    return;
  auto* conjunction = state_in<conjunction_state>(conjunction_handle);
  const auto* spark = state_in<const spark_state>(spark_handle);
  const auto is_local = [=](const engine& self, mark state) TSCOPE_INLINE {
    return conjunction->from == self.here && spark->from == self.here &&
           has_quick_room(self, state);
  };
  const auto take_back = [=](engine& self, writer& out) TSCOPE_INLINE {
    self.shared.sparks.count_fizzled();
    out.prefetch();
    out.put<"conjunct_end">(conjunction->id);
    out.put<"spark_fizzle">(spark->number, self.number);
  };
  if (!try_record(is_local, take_back)) [[unlikely]]
    take_back_any(conjunction, spark);
}

void tscope_join(tscope_conjunction* handle) noexcept {
  if (handle == nullptr) [[unlikely]]
    return;
  auto* conjunction = state_in<conjunction_state>(handle);
  const auto is_local = [=](const engine& self, mark state) TSCOPE_INLINE {
    return conjunction->from == self.here && conjunction->others.is_empty() &&
           has_quick_room(self, state);
  };
  const auto join = [=](engine&, writer& out) TSCOPE_INLINE {
    const std::uint64_t id = conjunction->id;
    conjunction->from.log = 0;
    out.prefetch();
    out.put<"conjunct_end">(id);
    out.put<"conjunction_end">(id);
  };
  if (!try_record(is_local, join)) [[unlikely]]
    join_any(conjunction);
}

void tscope::for_adapters::note_divisible(tscope_site site, std::uint32_t pieces) {
  record_slowly(TSCOPE_CLASS_SPARKS,
                [=](engine&, auto& out) { out.template put<"site_divisible">(site, pieces); });
}
