// One consistent run, from a log that may have gaps, contradictions and a dialect's short cuts.
//
// An engine works exactly while one context runs on it, and a context runs on one engine at most.
// Where the log leaves out a stop, a start or a creation, the observer is given it all the same.
// It gets the changes of run_states.hpp, and the other transitions as they are.
#pragma once

#include "model/id_map.hpp"
#include "model/log_facts.hpp"
#include "model/log_model.hpp"
#include "model/run_states.hpp"

namespace tscope::eventlog {

/// How many contexts, or things of another kind, may be alive at once. There is a limit only where
/// the log may not say when they end.
inline std::size_t most_alive_in(const log_facts& facts) {
  return facts.its_dialect().logs_every_end() && !facts.has_gaps() ? ~std::size_t{0} : 30'000;
}

template <class Observer> class run_model {
public:
  /// Whatever came before `start` is taken to happen then.
  run_model(const log_facts& facts, std::uint64_t start, Observer& observer)
      : log_(facts.its_dialect()), observer_(&observer), start_(start),
        most_contexts_(most_alive_in(facts)),
        engines_(facts.engines(), {.state = first_state(facts), .since = start}) {}

  /// False if the event is no transition.
  [[gnu::always_inline]] bool apply(const event& each) {
    if (each.engine != no_engine) [[likely]] {
      engine_events handler{*this};
      return log_.apply(each, handler);
    }
    return apply_to_process(each);
  }

  /// Every context stops and goes, and every engine leaves.
  void finish(std::uint64_t time) {
    for (const auto& [end, scope] : log_.marks().unstopped(time))
      if (end >= start_) end_marked_scope({end, no_engine}, scope);
    const auto engines = static_cast<std::uint16_t>(engines_.size());
    for (std::uint16_t number = 0; number < engines; ++number)
      stop({time, number}, {.detail = stop_detail::log_end});
    contexts_.for_each(
        [&](run_context& each) { change({time, no_engine}, each, context_state::gone); });
    for (std::uint16_t number = 0; number < engines; ++number)
      enter({time, number}, engine_state::absent);
  }

  [[nodiscard]] engine_state state_of(std::uint16_t engine) const { return engines_[engine].state; }
  /// Whether it had to forget contexts that may not have ended.
  [[nodiscard]] bool has_overflowed() const { return has_overflowed_; }

private:
  struct live_engine {
    engine_state state;
    std::uint64_t since;
    run_context* running = nullptr;
    /// The context that it left to look for a spark, and goes on in, or 0.
    std::uint32_t set_aside = 0;
    /// Taken before it had a context for it.
    std::optional<spark_taken> early_spark{};
    std::uint64_t folded_until = 0;
  };

  /// What can be outside any engine's block.
  struct process_events {
    run_model& model; // NOLINT(cppcoreguidelines-avoid-const-or-ref-data-members): never assigned

    void on(const event& at, context_created made) { model.create(model.when(at), made.context); }
    void on(const event& at, context_queued ready) { model.queue(model.when(at), ready.context); }
    void on(const event& at, context_woken woken) {
      if (at.engine != no_engine)
        model.tell_about(model.when(at), woken.context, wake_up_logged{nullptr, false});
      model.queue(model.when(at), woken.context);
    }
    void on(const event& at, context_released released) { model.release(at, released.context); }
    void on(const event& at, engine_created made) { model.arrive({model.now(at), made.engine}); }
    void on(const event& at, engine_deleted gone) { model.leave({model.now(at), gone.engine}); }
  };

  struct engine_events : process_events {
    using process_events::model;
    using process_events::on;

    [[gnu::always_inline]] void on(const event& at, const context_ran& ran) {
      model.run(model.when(at), ran.context);
    }
    [[gnu::always_inline]] void on(const event& at, const context_stopped& stopped) {
      model.take_stop(model.when(at), stopped.context, stopped.why);
    }
    void on(const event& at, context_offered_wake_up offered) {
      model.tell_about(model.when(at), offered.context, wake_up_logged{nullptr, true});
    }
    void on(const event& at, context_wake_up_taken taken) {
      model.tell_about(model.when(at), taken.context, wake_up_taken{nullptr});
    }
    void on(const event& at, engine_paused /*paused*/) { model.leave(model.when(at)); }
    void on(const event& at, engine_resumed /*resumed*/) { model.arrive(model.when(at)); }
    void on(const event& at, engine_searched /*searched*/) { model.search(model.when(at)); }
    void on(const event& at, engine_slept /*slept*/) { model.sleep(model.when(at)); }
    void on(const event& at, tracer_wait_ended wait) {
      model.end_tracer_wait(model.when(at), wait.duration);
    }
    void on(const event& at, gc_began began) { model.begin_gc(model.when(at), began); }
    void on(const event& at, gc_ended ended) { model.end_gc(model.when(at), ended); }
    void on(const event& at, spark_started started) { model.start_spark(model.when(at), started); }
    void on(const event& at, conjunction_ended ended) {
      model.take_context_up(model.when(at));
      model.tell(model.when(at), ended);
    }
    void on(const event& at, marked_scope_ended ended) {
      model.end_marked_scope(model.when(at), ended);
    }
    void on(const event& at, const stretch_folded& whole) { model.unfold(model.when(at), whole); }
    template <class Other> [[gnu::always_inline]] void on(const event& at, Other other) {
      model.tell(model.when(at), other);
    }
  };

  /// Where the log announces its engines, they do not exist before that.
  static engine_state first_state(const log_facts& facts) {
    return facts.has<"engine_create">() ? engine_state::absent : engine_state::waiting;
  }

  [[gnu::noinline]] bool apply_to_process(const event& each) {
    process_events handler{*this};
    return log_.apply(each, handler);
  }

  [[nodiscard]] std::uint64_t now(const event& at) const { return std::max(at.time, start_); }
  [[nodiscard]] instant when(const event& at) const { return {now(at), at.engine}; }

  template <class Change> [[gnu::always_inline]] void tell(instant at, const Change& change) {
    notify(*observer_, at, change);
  }

  /// If the context is known.
  template <class Change> void tell_about(instant at, std::uint32_t number, Change change) {
    change.context = contexts_.find(number);
    if (change.context != nullptr) tell(at, change);
  }

  [[gnu::always_inline]] void enter(instant at, engine_state next) {
    live_engine& host = engines_[at.engine];
    const engine_changed changed{host.state, next, host.since};
    host.state = next;
    host.since = at.time;
    tell(at, changed);
  }

  void change(instant at, run_context& context, context_state next) {
    change_inline(at, context, next);
  }

  /// For runs and stops, where the observers' tests of the state then fold away.
  [[gnu::always_inline]] void change_inline(instant at, run_context& context, context_state next) {
    const context_changed changed{&context, context.state, context.since};
    context.state = next;
    context.since = at.time;
    tell(at, changed);
  }

  /// One that the log has not created, as in Mercury's, appears here.
  run_context& context_numbered(instant at, std::uint32_t number) {
    const auto [context, is_new] = contexts_.insert(number);
    if (is_new) {
      *context = {.number = number, .slot = context->slot, .since = at.time, .why = {}};
      tell(at, context_appeared{context});
    }
    return *context;
  }

  void forget(instant at, run_context& context) {
    change(at, context, context_state::gone);
    contexts_.erase(context.number);
  }

  void create(instant at, std::uint32_t number) {
    if (contexts_.size() >= most_contexts_) {
      has_overflowed_ = true;
      return;
    }
    const run_context& context = context_numbered(at, number);
    if (context.state == context_state::fresh && at.engine != no_engine)
      tell(at, context_spawned{&context});
  }

  void queue(instant at, std::uint32_t number) {
    run_context* context = contexts_.find(number);
    if (context != nullptr && context->state != context_state::running &&
        context->state != context_state::runnable)
      change(at, *context, context_state::runnable);
  }

  /// Its time in the pool is no wait.
  void release(const event& at, std::uint32_t number) {
    run_context* context = contexts_.find(number);
    if (context == nullptr || context->state == context_state::running) return;
    // Its last stop may not have known that it was the last.
    if (!log_.its_dialect().reuses_contexts()) context->why = {.status = stop_status::finished};
    forget({context->since, at.engine}, *context);
  }

  void run(instant at, std::uint32_t number) {
    live_engine& host = engines_[at.engine];
    host.set_aside = 0;
    if (host.running != nullptr) stop(at, {});
    run_context* known = contexts_.find(number);
    if (known != nullptr && known->state == context_state::running) {
      stop({at.time, known->engine}, {});
      known = nullptr; // the stop may have forgotten it
    }
    run_context& context = known != nullptr ? *known : context_numbered(at, number);
    enter(at, engine_state::working);
    host.running = &context;
    context.engine = at.engine;
    change_inline(at, context, context_state::running);
    if (host.early_spark) tell(at, *host.early_spark);
    host.early_spark.reset();
  }

  /// Stops the context that runs on the engine, if any does.
  void stop(instant at, stop_reason why) {
    run_context* context = std::exchange(engines_[at.engine].running, nullptr);
    if (context == nullptr) return;
    enter(at, why.detail == stop_detail::tracer ? engine_state::tracer : engine_state::waiting);
    context->why = why;
    if (why.is_preemption()) [[unlikely]]
      change(at, *context, context_state::runnable);
    else
      change_inline(at, *context, context_state::blocked);
    const bool is_one_too_many = contexts_.size() > most_contexts_;
    has_overflowed_ = has_overflowed_ || is_one_too_many;
    if (why.is_finished() || is_one_too_many) forget(at, *context);
  }

  void take_stop(instant at, std::uint32_t number, stop_reason why) {
    engines_[at.engine].set_aside = 0;
    stop(at, why);
    if (log_.its_dialect().requeues_silently() && why.status <= stop_status::yield)
      queue(at, number);
  }

  void arrive(instant at) {
    if (at.engine < engines_.size() && state_of(at.engine) == engine_state::absent)
      enter(at, engine_state::waiting);
  }

  void leave(instant at) {
    if (at.engine >= engines_.size()) return;
    stop(at, {});
    enter(at, engine_state::absent);
  }

  void search(instant at) {
    live_engine& host = engines_[at.engine];
    if (host.running != nullptr) {
      if (!log_.its_dialect().searches_inside_contexts()) return;
      host.set_aside = host.running->number;
      stop(at, {});
    }
    enter(at, engine_state::searching);
    tell(at, engine_searched{});
  }

  void take_context_up(instant at) {
    if (const std::uint32_t number = engines_[at.engine].set_aside; number != 0) [[unlikely]]
      run(at, number);
  }

  void sleep(instant at) {
    if (state_of(at.engine) == engine_state::working) return;
    enter(at, engine_state::waiting);
    tell(at, engine_slept{});
  }

  void end_tracer_wait(instant at, std::uint64_t duration) {
    const live_engine& host = engines_[at.engine];
    const engine_state before = host.state;
    if (before == engine_state::working) return;
    // An engine with no context to stop has not said when the wait began.
    if (before != engine_state::tracer)
      enter({at.time - std::min(duration, at.time - host.since), at.engine}, engine_state::tracer);
    enter(at, before == engine_state::tracer ? engine_state::waiting : before);
  }

  /// A window or a cut may begin inside the stretch.
  void unfold(instant at, const stretch_folded& whole) {
    live_engine& host = engines_[at.engine];
    const std::uint64_t earliest = std::max(host.since, std::exchange(host.folded_until, at.time));
    tell(at, whole.last(at.time - earliest));
  }

  void end_marked_scope(instant at, marked_scope_ended ended) {
    ended.began_at = std::min(std::max(ended.began_at, start_), at.time);
    tell(at, ended);
  }

  void begin_gc(instant at, gc_began began) {
    stop(at, {.detail = stop_detail::gc});
    enter(at, engine_state::gc);
    tell(at, began);
  }

  void end_gc(instant at, gc_ended ended) {
    if (state_of(at.engine) == engine_state::gc) enter(at, engine_state::waiting);
    tell(at, ended);
  }

  void start_spark(instant at, spark_started started) {
    take_context_up(at);
    live_engine& host = engines_[at.engine];
    spark_taken taken{started.spark.key, nullptr, started.is_stolen};
    const bool lacks_context = started.context == 0 && host.running == nullptr &&
                               log_.its_dialect().searches_inside_contexts();
    if (lacks_context || started.context == next_context_to_run) {
      host.early_spark = taken;
      return;
    }
    if (started.context != 0 && contexts_.size() < most_contexts_)
      taken.context = &context_numbered(at, started.context);
    tell(at, taken);
  }

  log_model log_;
  Observer* observer_;
  std::uint64_t start_;
  std::size_t most_contexts_;
  std::vector<live_engine> engines_;
  id_map<run_context> contexts_;
  bool has_overflowed_ = false;
};

} // namespace tscope::eventlog
