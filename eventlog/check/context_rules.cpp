#include "check/rules.hpp"

#include <utility>

namespace tscope::eventlog {

void context_rules::check(const event& each) {
  if (each.engine == no_engine) return;
  if (each.engine >= engines_.size()) engines_.resize(each.engine + std::size_t{1});
  engine& host = engines_[each.engine];
  switch (each.kind) {
  case id_of("context_create"): create(each); break;
  case id_of("context_run"): run(each, host); break;
  case id_of("context_stop"): stop(each, host); break;
  case id_of("context_migrate"): find(each, "migrates"); break;
  case id_of("context_wake"):
    // GHC logs a request to wake another engine's thread, whatever that is doing.
    if (judge_->is_by(writer_kind::tscope) || get<"context_wake", "on">(each) == each.engine)
      if (const context* woken = find(each, "is woken"); woken != nullptr && woken->is_running)
        judge_->object(each, "context-state", "context {} is woken while it runs",
                       context_in(each));
    break;
  case id_of("context_for_sparks"):
    if (context* marked = find(each, "is marked for sparks"))
      marked->sparks = spark_phase::needs_spark;
    break;
  case id_of("context_release"):
    if (judge_->is_by(writer_kind::tscope)) contexts_.erase(context_in(each));
    break;
  case id_of("old_spark_run"):
  case id_of("old_spark_steal"):
  case id_of("spark_run"):
  case id_of("spark_steal"):
    if (const auto found = contexts_.find(host.running);
        host.is_running && found != contexts_.end() &&
        found->second.sparks == spark_phase::needs_spark)
      found->second.sparks = spark_phase::has_spark;
    break;
  case id_of("gc_begin"):
  case id_of("gc_end"): collect(each, host); break;
  default: break;
  }
}

context_rules::context* context_rules::find(const event& each, std::string_view doing) {
  const auto found = contexts_.find(context_in(each));
  if (found != contexts_.end()) return &found->second;
  if (!has_overflowed_)
    judge_->object(each, "context-state", "context {} {}, but has not been created or has finished",
                   context_in(each), doing);
  return nullptr;
}

void context_rules::create(const event& each) {
  const std::uint32_t number = context_in(each);
  auto above = used_numbers_.upper_bound(number);
  const auto below = above == used_numbers_.begin() ? used_numbers_.end() : std::prev(above);
  if (below != used_numbers_.end() && below->second >= number) {
    judge_->object(each, "context-state", "context {} is created a second time", number);
  } else if (used_numbers_.size() < max_tracked) {
    std::uint32_t last = number;
    if (above != used_numbers_.end() && above->first == number + 1) {
      last = above->second;
      used_numbers_.erase(above);
    }
    if (below != used_numbers_.end() && below->second + 1 == number)
      below->second = last;
    else
      used_numbers_.emplace(number, last);
  }
  if (contexts_.size() < max_tracked)
    contexts_.try_emplace(number);
  else
    has_overflowed_ = true;
}

void context_rules::run(const event& each, engine& host) {
  const std::uint32_t number = context_in(each);
  if (host.is_running)
    judge_->object(each, "engine-state", "context {} runs, but context {} has not stopped here",
                   number, host.running);
  if (host.in_gc)
    judge_->object(each, "engine-state", "context {} runs during this engine's GC", number);
  host = {.run = each, .running = number, .is_running = true};

  context* started = find(each, "runs");
  if (started == nullptr) {
    // One finding is enough for it.
    if (contexts_.size() < max_tracked)
      contexts_[number] = {.engine = each.engine, .is_running = true};
    return;
  }
  if (started->is_running && started->engine != each.engine)
    judge_->object(each, "context-state", "context {} runs, but has not stopped on engine {}",
                   number, started->engine);
  else if (started->engine != no_engine && started->engine != each.engine)
    check_hand_off(each, *started);
  started->is_running = true;
  started->engine = each.engine;
}

void context_rules::check_hand_off(const event& each, const context& moved) {
  if (microsecond_of(each.time) != microsecond_of(moved.stopped_at) ||
      judge_->is_by(writer_kind::ghc))
    return;
  // Ties keep file order, which the tracer does not rely on.
  if (each.offset < moved.stop_offset ||
      (judge_->is_by(writer_kind::tscope) && !judge_->facts->has_gaps()))
    judge_->object(each, "hand-off",
                   "context {} runs in the microsecond that it stopped on engine {}; ThreadScope "
                   "may see the run first",
                   context_in(each), moved.engine);
}

void context_rules::stop(const event& each, engine& host) {
  const std::uint32_t number = context_in(each);
  if (!std::exchange(host.is_running, false) || host.running != number) {
    judge_->object(each, "context-state", "context {} stops, but is not running here", number);
    return;
  }
  const auto found = contexts_.find(number);
  if (found == contexts_.end()) return;
  context& stopped = found->second;
  if (get<"context_stop", "status">(each) == static_cast<unsigned>(stop_status::finished)) {
    contexts_.erase(found);
    return;
  }
  // GHC marks spark threads even when it leaves out the events of sparks.
  if (stopped.sparks == spark_phase::needs_spark && !judge_->is_by(writer_kind::ghc) &&
      !judge_->is_by(writer_kind::mercury)) {
    judge_->object(each, "spark-context",
                   "context {} is for sparks, and stops before it has run one", number);
    stopped.sparks = spark_phase::has_spark;
  }
  if (stopped.engine != each.engine) return;
  stopped.is_running = false;
  stopped.stopped_at = each.time;
  stopped.stop_offset = each.offset;
}

void context_rules::collect(const event& each, engine& host) {
  const bool begins = each.kind == id_of("gc_begin");
  if (std::exchange(host.in_gc, begins) == begins)
    judge_->object(each, "engine-state", "{}",
                   begins ? "a GC begins inside another" : "a GC ends that has not begun");
  if (begins && host.is_running)
    judge_->object(each, "engine-state", "a GC begins while context {} runs", host.running);
}

void context_rules::check_end() {
  for (const engine& host : engines_)
    if (host.is_running)
      judge_->object(host.run, "open-run",
                     "context {} never stops, so ThreadScope may draw no bar for it", host.running);
}

} // namespace tscope::eventlog
