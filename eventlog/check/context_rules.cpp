#include "check/context_rules.hpp"

namespace tscope::eventlog {

context_rules::context* context_rules::find(const event& at, std::uint32_t number,
                                            std::string_view doing) {
  const auto found = contexts_.find(number);
  if (found != contexts_.end()) return &found->second;
  if (!has_overflowed_)
    log_->report(at, "context-state", "context {} {}, but has not been created or has finished",
                 number, doing);
  return nullptr;
}

void context_rules::on(const event& at, context_created created) {
  if (!used_numbers_.take(created.context))
    log_->report(at, "context-state", "context {} is created a second time", created.context);
  if (contexts_.size() < max_tracked)
    contexts_.try_emplace(created.context);
  else
    has_overflowed_ = true;
}

void context_rules::on(const event& at, const context_ran& ran) {
  if (ran.before.unstopped)
    log_->report(at, "engine-state", "context {} runs, but context {} has not stopped here",
                 ran.context, *ran.before.unstopped);
  if (ran.before.in_gc)
    log_->report(at, "engine-state", "context {} runs during this engine's GC", ran.context);
  last_runs_[at.engine] = {at, ran.context};

  context* started = find(at, ran.context, "runs");
  if (started == nullptr) {
    // One violation is enough for it.
    if (contexts_.size() < max_tracked)
      contexts_[ran.context] = {.engine = at.engine, .is_running = true};
    return;
  }
  if (started->is_running && started->engine != at.engine)
    log_->report(at, "context-state", "context {} runs, but has not stopped on engine {}",
                 ran.context, started->engine);
  else if (started->engine != no_engine && started->engine != at.engine)
    check_hand_off(at, ran.context, *started);
  started->is_running = true;
  started->engine = at.engine;
}

void context_rules::check_hand_off(const event& at, std::uint32_t number, const context& moved) {
  if (microsecond_of(at.time) != microsecond_of(moved.stopped_at) ||
      log_->its_dialect().defines_the_format())
    return;
  // Ties keep file order, which the tracer does not rely on.
  if (at.offset < moved.stop_offset || log_->has_no_ties())
    log_->report(at, "hand-off",
                 "context {} runs in the microsecond that it stopped on engine {}; ThreadScope "
                 "may see the run first",
                 number, moved.engine);
}

void context_rules::on(const event& at, const context_stopped& stopped) {
  if (stopped.before.unstopped != stopped.context) {
    log_->report(at, "context-state", "context {} stops, but is not running here", stopped.context);
    return;
  }
  const auto found = contexts_.find(stopped.context);
  if (found == contexts_.end()) return;
  if (stopped.why.is_finished()) {
    contexts_.erase(found);
    return;
  }
  context& subject = found->second;
  if (subject.sparks == spark_phase::needs_spark && !log_->its_dialect().may_omit_sparks()) {
    log_->report(at, "spark-context", "context {} is for sparks, and stops before it has run one",
                 stopped.context);
    subject.sparks = spark_phase::has_spark;
  }
  if (subject.engine != at.engine) return;
  subject.is_running = false;
  subject.stopped_at = at.time;
  subject.stop_offset = at.offset;
}

void context_rules::on(const event& at, context_woken woken) {
  if (woken.is_request) return;
  // A request from another engine may arrive after the thread has finished.
  if (log_->its_dialect().defines_the_format() && !contexts_.contains(woken.context)) return;
  const context* subject = find(at, woken.context, "is woken");
  if (subject != nullptr && subject->is_running)
    log_->report(at, "context-state", "context {} is woken while it runs", woken.context);
}

void context_rules::on(const event& at, context_marked_for_sparks marked) {
  if (context* subject = find(at, marked.context, "is marked for sparks"))
    subject->sparks = spark_phase::needs_spark;
}

void context_rules::on(const event& /*at*/, context_released released) {
  if (!released.may_run_again) contexts_.erase(released.context);
}

void context_rules::on(const event& at, const spark_started& /*started*/) {
  const auto found = contexts_.find(last_runs_[at.engine].context);
  if (found == contexts_.end() || !traits_of(at.kind).is(role::spark_start)) return;
  context& taker = found->second;
  if (taker.is_running && taker.sparks == spark_phase::needs_spark)
    taker.sparks = spark_phase::has_spark;
}

void context_rules::on(const event& at, const gc_began& began) {
  if (began.before.in_gc) log_->report(at, "engine-state", "a GC begins inside another");
  if (began.before.unstopped)
    log_->report(at, "engine-state", "a GC begins while context {} runs", *began.before.unstopped);
}

void context_rules::on(const event& at, const gc_ended& ended) {
  if (!ended.before.in_gc) log_->report(at, "engine-state", "a GC ends that has not begun");
}

void context_rules::check_stopped(std::uint16_t engine, const logged_engine& last) {
  if (last.unstopped)
    log_->report(last_runs_[engine].start, "open-run",
                 "context {} never stops, so ThreadScope may draw no bar for it", *last.unstopped);
}

} // namespace tscope::eventlog
