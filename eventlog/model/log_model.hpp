// Turns the events of every dialect into transitions, and mends nothing.
#pragma once

#include "model/marked_scopes.hpp"
#include "model/observer.hpp"
#include "model/transitions.hpp"

#include <utility>

namespace tscope::eventlog {

class log_model {
public:
  explicit log_model(const dialect& spoken) : dialect_(spoken) {}

  /// Calls `observer.on(each, transition)`, and then takes note of the transition itself. False if
  /// the event is none that the observer cares about. Events must come in time order.
  template <class Observer>
  [[gnu::always_inline]] bool apply(const event& each, Observer& observer);

  [[nodiscard]] const dialect& its_dialect() const { return dialect_; }

  [[nodiscard]] const marked_scopes& marks() const { return marks_; }

  [[nodiscard]] logged_engine engine(std::uint16_t number) const {
    return index_of(number) < engines_.size() ? engines_[index_of(number)] : logged_engine{};
  }

private:
  /// `no_engine` comes first.
  static std::size_t index_of(std::uint16_t engine) { return (engine + 1U) & 0xffffU; }

  [[gnu::always_inline]] logged_engine& state_of(const event& each) {
    if (index_of(each.engine) >= engines_.size()) [[unlikely]]
      make_room_for(each.engine);
    return engines_[index_of(each.engine)];
  }

  [[gnu::noinline]] void make_room_for(std::uint16_t engine) {
    engines_.resize(index_of(engine) + 1);
  }

  [[nodiscard]] spark_id spark(std::uint16_t creator, std::uint32_t number) const {
    return {dialect_.spark_key(creator, number), number, creator};
  }

  template <class Change, literal Name, class Observer>
  [[gnu::noinline]] static bool tell_whole(const event& each, Observer& observer) {
    return notify(observer, each, from_fields<Change, Name>(each));
  }

  template <class Observer>
  [[gnu::noinline]] bool apply_message(const event& each, Observer& observer) {
    const std::optional<scope_mark> mark = scope_mark_in(each.payload());
    if (!mark || each.engine == no_engine || !dialect_.marks_scopes_by_messages()) return false;
    const marked_scopes::owner self = marked_scopes::owner_on(each.engine, state_of(each));
    if (mark->is_start) {
      const std::optional<scope_entered> entered = marks_.start(self, *mark, each);
      return entered && notify(observer, each, *entered);
    }
    const auto stopped = marks_.stop(self, *mark);
    if (!stopped) return false;
    notify(observer, each, stopped->second);
    // If its starter does not run now, its stack waits until it does.
    event there = each;
    for (there.engine = 0; index_of(there.engine) < engines_.size(); ++there.engine)
      if (marked_scopes::owner_on(there.engine, engine(there.engine)) == stopped->first)
        unwind_marks(there, stopped->first, observer);
    return requires { observer.on(each, scope_left{}); };
  }

  template <class Observer>
  [[gnu::noinline]] void unwind_marks(const event& at, marked_scopes::owner whose,
                                      Observer& observer) {
    const auto steps = marks_.unwind(whose);
    if (!steps) return;
    notify(observer, at, steps->left);
    for (const scope_entered& again : steps->entered) notify(observer, at, again);
  }

  static sparks_counted counts_in(const event& counters) {
    sparks_counted counts{{}, get<"spark_counters", "remaining">(counters)};
    const std::size_t given = std::min<std::size_t>(counts.totals.size(), counters.size / 8);
    for (std::size_t index = 0; index < given; ++index)
      counts.totals[index] = load<8>(counters.data + 8 * index);
    return counts;
  }

  dialect dialect_;
  std::vector<logged_engine> engines_;
  marked_scopes marks_;
};

template <class Observer> inline bool log_model::apply(const event& each, Observer& observer) {
  const auto tell = [&](const auto& change)
                        __attribute__((always_inline)) { return notify(observer, each, change); };
  // An event about a context, conjunction, future or gate names it first.
  const auto context = [&] { return get<"context_run", "context">(each); };
  const auto id = [&] { return get<"future_set", "future">(each); };

  switch (each.kind) {
  case id_of("context_create"): return tell(context_created{context()});
  case id_of("context_run"): {
    logged_engine& state = state_of(each);
    const bool cares = tell(context_ran{context(), state});
    state = {.unstopped = context()};
    if (!marks_.is_empty()) [[unlikely]]
      unwind_marks(each, context(), observer);
    return cares;
  }
  case id_of("context_stop"): {
    logged_engine& state = state_of(each);
    stop_reason why = dialect_.reason_of(each);
    if (state.wait_site != 0) [[unlikely]]
      why = dialect_.meanings.of(std::exchange(state.wait_site, 0), why);
    const bool cares = tell(context_stopped{context(), why, state});
    state.unstopped.reset();
    if (!marks_.is_empty() && why.is_finished()) [[unlikely]]
      marks_.end_owner(context(), each.time);
    return cares;
  }
  case id_of("context_runnable"): return tell(context_queued{context()});
  case id_of("context_wake"):
    return tell(context_woken{context(), dialect_.logs_wake_requests() &&
                                             get<"context_wake", "on">(each) != each.engine});
  case id_of("wake_offer"): return tell(context_offered_wake_up{context()});
  case id_of("wake_taken"): return tell(context_wake_up_taken{context()});
  case id_of("wait_timeout"): return tell(wait_timed_out{});
  case id_of("outside_wake"): return tell(woken_from_outside{});
  case id_of("evidence"): return tell_whole<evidence_given, "evidence">(each, observer);
  case id_of("context_migrate"): return tell(context_migrated{context()});
  case id_of("context_for_sparks"): return tell(context_marked_for_sparks{context()});
  case id_of("context_label"):
    return tell(context_labelled{context(), value_of<"context_label", "text">(each).bytes});
  case id_of("context_release"):
    return tell(context_released{context(), dialect_.reuses_contexts()});
  case id_of("wait_site"):
    if (dialect_.meanings.count != 0) state_of(each).wait_site = get<"wait_site", "site">(each);
    return tell(wait_site_named{get<"wait_site", "site">(each)});

  case id_of("engine_create"): return tell(engine_created{get<"engine_create", "number">(each)});
  case id_of("engine_delete"): return tell(engine_deleted{get<"engine_delete", "number">(each)});
  case id_of("engine_pause"): return tell(engine_paused{});
  case id_of("engine_resume"): return tell(engine_resumed{});
  case id_of("search_context"):
  case id_of("search_local_spark"):
  case id_of("search_steal"): return tell(engine_searched{});
  case id_of("engine_sleep"): return tell(engine_slept{});
  case id_of("tracer_wait"):
    return tell(tracer_wait_ended{get<"tracer_wait", "duration_ns">(each)});
  case id_of("gc_request_sequential"):
  case id_of("gc_request_parallel"): return tell(gc_requested{});
  case id_of("gc_begin"): {
    const bool cares = tell(gc_began{state_of(each)});
    state_of(each).in_gc = true;
    state_of(each).has_collected_since_run = true;
    return cares;
  }
  case id_of("gc_end"): {
    const bool cares = tell(gc_ended{state_of(each)});
    state_of(each).in_gc = false;
    return cares;
  }
  case id_of("gc_stats"): return tell(gc_reported{get<"gc_stats", "copied">(each)});

  case id_of("scope_begin"):
    return tell(scope_entered{get<"scope_begin", "site">(each), get<"scope_begin", "depth">(each)});
  case id_of("scope_end"): return tell(scope_left{get<"scope_end", "depth">(each)});
  case id_of("message"): return apply_message(each, observer);
  // Some readers start from the header alone, which in a merged log is not the runtime's own.
  case id_of("runtime_name"): dialect_.note_runtime(each); return false;

  case id_of("conjunction_spark"):
    return tell(spark_created{spark(each.engine, get<"conjunction_spark", "spark">(each)), id()});
  case id_of("spark_site"): return tell(spark_site_named{get<"spark_site", "site">(each)});
  case id_of("site_divisible"): return tell_whole<site_divided, "site_divisible">(each, observer);
  case id_of("spark_run"):
  case id_of("mercury_spark_run"):
    return tell(spark_started{spark(each.engine, get<"spark_run", "spark">(each)), 0, false});
  case id_of("spark_steal"):
  case id_of("mercury_spark_steal"):
    return tell(spark_started{
        spark(get<"spark_steal", "victim">(each), get<"spark_steal", "spark">(each)), 0, true});
  case id_of("old_spark_run"):
    return tell(
        spark_started{spark(each.engine, get<"old_spark_run", "spark">(each)), context(), false});
  case id_of("old_spark_steal"):
    return tell(spark_started{
        spark(get<"old_spark_steal", "victim">(each), get<"old_spark_steal", "spark">(each)),
        context(), true});
  case id_of("spark_fizzle"):
    return tell(spark_taken_back{
        spark(get<"spark_fizzle", "creator">(each), get<"spark_fizzle", "spark">(each))});
  case id_of("spark_counters"): return tell(counts_in(each));

  case id_of("conjunction_begin"):
    return tell(conjunction_began{id(), get<"conjunction_begin", "site">(each)});
  case id_of("conjunct_begin"): return tell(conjunct_began{id()});
  case id_of("conjunct_end"): return tell(conjunct_ended{id()});
  case id_of("conjunction_end"): return tell(conjunction_ended{id()});
  case id_of("work_share"): return tell_whole<work_share_began, "work_share">(each, observer);
  case id_of("loop_chunks"): return tell_whole<chunks_run, "loop_chunks">(each, observer);

  case id_of("future_create"):
    return tell(future_created{id(), get<"future_create", "site">(each)});
  case id_of("future_set"): return tell(future_set{id()});
  case id_of("future_read"): return tell(future_read{id()});
  case id_of("future_wait"): return tell(future_awaited{id()});
  case id_of("future_resume"): return tell(future_resumed{id()});
  case id_of("future_end"): return tell(future_ended{id()});
  case id_of("gate_arrive"): return tell(gate_reached{id()});
  case id_of("gate_pass"): return tell(gate_passed{id()});
  case id_of("gate_end"): return tell(gate_ended{id()});
  case id_of("mpi_post"): return tell_whole<message_posted, "mpi_post">(each, observer);
  case id_of("mpi_done"): return tell_whole<message_done, "mpi_done">(each, observer);
  case id_of("mpi_meeting"): return tell(meeting_reached{id()});
  case id_of("lock_wait"): return tell(lock_wanted{id()});
  case id_of("lock_release"): return tell_whole<lock_released, "lock_release">(each, observer);
  case id_of("lock_sums"): return tell_whole<holds_summed, "lock_sums">(each, observer);

  case id_of("folded_stretch"): return tell_whole<stretch_folded, "folded_stretch">(each, observer);
  case id_of("folded_arrival"): return tell_whole<arrival_folded, "folded_arrival">(each, observer);
  case id_of("folded_outermost"):
    return tell_whole<outermost_folded, "folded_outermost">(each, observer);
  case id_of("folded_site"): return tell_whole<site_folded, "folded_site">(each, observer);
  case id_of("folded_durations"):
    return tell_whole<durations_folded, "folded_durations">(each, observer);
  case id_of("folded_counts"): return tell_whole<counts_folded, "folded_counts">(each, observer);
  default: return false;
  }
}

} // namespace tscope::eventlog
