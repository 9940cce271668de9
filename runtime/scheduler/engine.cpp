#include "scheduler/engine.hpp"

#include "scheduler/pool.hpp"

#include <chrono>

namespace {
constinit tscope::detail::fork_stack outside_schedulers;
} // namespace

__thread tscope::detail::fork_stack* tscope_forks = &outside_schedulers;

namespace tscope::detail {

[[gnu::tls_model("initial-exec")]] constinit thread_local thread_activity this_thread;

namespace {

/// About what it costs to sleep and be woken.
constexpr std::chrono::microseconds search_time{50};
/// About what it costs to force an engine to share. One that forks does so sooner by itself.
constexpr std::chrono::microseconds wait_for_sharing{5};

} // namespace

thread_activity change_activity(const thread_activity& next) {
  tscope_forks = next.as_engine != nullptr ? &next.as_engine->deque() : &outside_schedulers;
  return std::exchange(this_thread, next);
}

engine::engine(pool& owner, unsigned number, std::uint32_t most_shared)
    : deque_(most_shared), owner_(&owner), idle_(&owner.idle()), number_(number),
      victims_(number + 1) {
  deque_.pops_until_report = pops_per_report;
}

void engine::serve() {
  change_activity({.as_engine = this});
  const bool is_traced = owner_->is_traced();
  // Under ts-record the thread has a context of its own, which must not look busy meanwhile.
  tscope_context own{};
  if (is_traced) TSCOPE_ENGINE_START();
  if (is_traced) own = TSCOPE_THREAD_BLOCK(TSCOPE_STOP_YIELD);
  owner_->count_started_worker();
  work_until(owner_->is_ending());
  if (is_traced) TSCOPE_THREAD_UNBLOCK(own);
  // Thread-local destructors may still call `par`.
  change_activity({});
}

void engine::run(context& root) {
  const bool is_traced = owner_->is_traced();
  tscope_context caller{};
  if (is_traced) {
    root.trace() = TSCOPE_CONTEXT_CREATE();
    TSCOPE_CONTEXT_LABEL(root.trace(), "scheduler::run");
    caller = TSCOPE_THREAD_BLOCK(TSCOPE_STOP_JOIN);
  }
  const thread_activity outside = change_activity({.as_engine = this});
  for (context* next = &root; next != nullptr;) next = execute(*next);
  work_until(owner_->run_is_over());
  change_activity(outside);
  if (is_traced) {
    TSCOPE_ENGINE_SLEEP();
    TSCOPE_THREAD_UNBLOCK(caller);
    TSCOPE_GATE_PASS(owner_->end_of_run());
    TSCOPE_GATE_END(owner_->end_of_run());
  }
}

void engine::work_until(const std::atomic<bool>& done) {
  while (!done) {
    report_counts();
    context* next = find_own_work();
    if (next == nullptr) next = search(done);
    pass_wake_up_on();
    while (next != nullptr) next = execute(*next);
  }
  report_counts();
  if (spare_ != nullptr) owner_->contexts().release(std::exchange(spare_, nullptr));
}

void engine::note(tscope_search search) const {
  if (owner_->is_traced()) TSCOPE_ENGINE_SEARCH(search);
}

/// Woken contexts come first: they free stacks, and others may wait for what they produce.
context* engine::find_own_work() {
  note(TSCOPE_SEARCH_CONTEXT);
  if (context* woken = owner_->contexts().pop_runnable()) return woken;
  if (deque_.size() == 0) return nullptr;
  note(TSCOPE_SEARCH_LOCAL_SPARK);
  return take_spark(deque_);
}

/// Null only once `done`.
context* engine::search(const std::atomic<bool>& done) {
  idle_->begin_search();
  context* found = nullptr;
  while (found == nullptr && !done && (found = steal_for_a_while(done)) == nullptr) {
    sleep(done);
    if (!done) found = find_own_work();
  }
  idle_->end_search();
  return found;
}

/// To two engines, so that a large machine is awake after a logarithmic number of steps.
void engine::pass_wake_up_on() {
  if (!idle_->wants_waking() || !owner_->has_visible_work()) return;
  idle_->wake_one();
  idle_->wake_one();
}

context* engine::steal_for_a_while(const std::atomic<bool>& done) {
  if (owner_->engine_count() == 1) return nullptr;
  note(TSCOPE_SEARCH_STEAL);
  const auto start = std::chrono::steady_clock::now();
  for (std::chrono::nanoseconds spent{0}; !done; spent = std::chrono::steady_clock::now() - start) {
    if (context* woken = owner_->contexts().pop_runnable()) return woken;
    if (context* started = steal(spent > wait_for_sharing)) return started;
    if (spent > search_time) break;
    if (owner_->is_oversubscribed())
      std::this_thread::yield();
    else
      for (int pause = 0; pause < 8; ++pause) relax_cpu();
  }
  return nullptr;
}

context* engine::steal(bool is_impatient) {
  const unsigned count = owner_->engine_count();
  const auto first = static_cast<unsigned>(victims_() % count);
  for (unsigned step = 0; step < count; ++step) {
    spark_deque& source = owner_->engine_at((first + step) % count).deque();
    if (is_impatient) source.force_sharing();
    if (!source.has_shared()) continue;
    if (context* started = take_spark(source)) return started;
  }
  return nullptr;
}

context* engine::take_spark(spark_deque& source) {
  if (spare_ == nullptr) spare_ = owner_->contexts().acquire();
  if (spare_ == nullptr && !owner_->is_abandoned()) return nullptr;
  const std::uint32_t end = deque_.own_end();
  spark* taken = &source == &deque_ ? source.pop() : source.steal();
  pops_that_moved_end_ += end - deque_.own_end();
  return taken != nullptr ? start(*taken) : nullptr;
}

context* engine::start(spark& taken) {
  conjunction& parent = conjunction_of(taken);
  // The run that was abandoned may have been an earlier one.
  if (spare_ == nullptr && (spare_ = owner_->contexts().acquire()) == nullptr)
    owner_->abandon_run(owner_->contexts().describe_limit());
  if (spare_ == nullptr || owner_->is_abandoned()) {
    ++counts_.fizzled;
    if (parent.is_traced) TSCOPE_SPARK_FIZZLE(taken.trace);
    attempt(taken, [this] { owner_->throw_reason_for_abandoning(); });
    if (parent.is_traced) TSCOPE_CONJUNCT_END(parent.own_trace);
    return end_conjunct(taken);
  }
  ++counts_.converted;
  context* fresh = std::exchange(spare_, nullptr);
  fresh->assign(taken);
  if (owner_->is_traced()) {
    fresh->trace() = TSCOPE_CONTEXT_CREATE();
    if (parent.is_traced) TSCOPE_SPARK_RUN(taken.trace, fresh->trace());
  }
  return fresh;
}

/// Runs the context until it stops, and gives the one to run next, if that is known.
context* engine::execute(context& current) {
  const bool is_traced = owner_->is_traced();
  if (is_traced) TSCOPE_CONTEXT_RUN(current.trace());
  this_thread.running = &current;
  stack_bottom_ = reinterpret_cast<std::uintptr_t>(current.stack_bottom());
  deque_.innermost = current.innermost();
  deque_.lowest_quick_frame = stack_bottom_ + stack_margin;
  // seq_cst, so that this or the engine that abandons the run has the last word.
  if (owner_->is_abandoned()) forbid_quick_forks();
  current.resume();
  this_thread.running = nullptr;

  spark& work = current.work();
  const bool has_ended = current.stop_reason() == TSCOPE_STOP_FINISHED;
  if (!has_ended)
    current.leave_engine(deque_.innermost);
  else if (conjunction& parent = conjunction_of(work); parent.is_traced)
    TSCOPE_CONJUNCT_END(parent.own_trace);
  if (has_ended && is_traced && owner_->is_root(current)) TSCOPE_GATE_ARRIVE(owner_->end_of_run());
  if (is_traced) TSCOPE_CONTEXT_STOP(current.trace(), current.stop_reason());
  if (!has_ended) return current.park() ? nullptr : &current;

  if (is_traced) TSCOPE_CONTEXT_RELEASE(current.trace());
  if (spare_ == nullptr)
    spare_ = &current;
  else
    owner_->contexts().release(&current);
  return end_conjunct(work);
}

/// The last conjunct to end gives its engine the conjunction's owner to go on with.
context* engine::end_conjunct(spark& ended) {
  conjunction& parent = conjunction_of(ended);
  // Unless this was the last, the conjunction may be gone from here on.
  if (parent.balance.fetch_sub(1, std::memory_order_acq_rel) != 1) return nullptr;
  context* waiter = parent.waiter;
  if (waiter == nullptr)
    owner_->end_run();
  else if (owner_->is_traced())
    TSCOPE_CONTEXT_WAKE(waiter->trace());
  return waiter;
}

void engine::sleep(const std::atomic<bool>& done) {
  context_store& contexts = owner_->contexts();
  if (spare_ != nullptr) contexts.release(std::exchange(spare_, nullptr));
  const auto has_reason_to_stay_up = [&] {
    if (done || contexts.has_runnable()) return true;
    if (!owner_->has_visible_spark()) return false;
    if (owner_->is_abandoned() || contexts.can_acquire()) return true;
    // At the limit, sparks wait for a context to end. With every engine idle, none will.
    if (!idle_->all()) return false;
    const auto is_stuck = [&] {
      return !contexts.has_runnable() && !contexts.can_acquire() && owner_->has_spark();
    };
    if (idle_->all_stay_while(is_stuck)) owner_->abandon_run(contexts.describe_limit());
    return true;
  };
  idle_->sleep(number_, has_reason_to_stay_up, [this] {
    if (owner_->is_traced()) TSCOPE_ENGINE_SLEEP();
  });
}

bool engine::finish_offer() noexcept {
  const bool had_room = deque_.finish_push();
  if (!had_room) count_overflow();
  idle_->tell_of_work();
  return had_room;
}

bool engine::finish_take_back() noexcept {
  // If this reached zero, the pop has been counted as a quick one.
  if (deque_.pops_until_report == 0) {
    report_counts();
    return true;
  }
  const std::uint32_t lowered_end = deque_.own_end();
  const bool is_ours = deque_.finish_pop();
  if (deque_.own_end() == lowered_end) ++pops_that_moved_end_;
  if (is_ours && ++counts_.fizzled >= pops_per_report) report_counts();
  if (deque_.has_shared()) idle_->tell_of_work();
  return is_ours;
}

void engine::report_counts() {
  const std::uint32_t quick_pops =
      pops_per_report - std::exchange(deque_.pops_until_report, pops_per_report);
  const std::uint32_t end = deque_.own_end();
  const std::uint64_t pops = quick_pops + std::exchange(pops_that_moved_end_, 0);
  counts_.created = static_cast<std::uint32_t>(end - std::exchange(end_at_report_, end) + pops);
  counts_.fizzled += quick_pops;
  counts_.remaining = deque_.size();
  if (owner_->is_traced()) TSCOPE_SPARK_COUNTERS(counts_);
  counts_ = {};
}

} // namespace tscope::detail
