#include "scheduler/pool.hpp"

#include "kernel/cpu_quota.hpp"
#include "scheduler/process_fence.hpp"
#include "scheduler/waiters.hpp"
#include "support/environment.hpp"
#include "support/pages.hpp"

#include <algorithm>
#include <cmath>

#include <sys/single_threaded.h>

namespace tscope::detail {
namespace {

constexpr unsigned max_engines = 4096;
constexpr std::size_t least_stack_size = 2 * engine::stack_margin;

constinit std::atomic<bool> has_traced_code{false};

/// The kernel does it at once while there is one thread, and later takes milliseconds.
[[gnu::constructor]] void enable_fencing_early() {
  const errno_guard keep_errno;
  if (__libc_single_threaded != 0) enable_fencing_all_threads();
}

/// More engines than the quota has CPUs would all be stopped together, for part of each period.
unsigned usual_engine_count() {
  const unsigned cpus = std::min(allowed_cpus().count(), max_engines);
  const auto limit = kernel::cpu_quota::find();
  const double quota = limit ? std::ceil(limit->cpus()) : cpus;
  return quota < cpus ? static_cast<unsigned>(quota) : cpus;
}

unsigned engine_count_for(const scheduler::options& wanted) {
  if (wanted.engines > max_engines)
    throw std::invalid_argument("tscope: a scheduler has at most " + std::to_string(max_engines) +
                                " engines");
  if (wanted.engines != 0) return wanted.engines;
  const auto asked_for = count_variable("TSCOPE_ENGINES", 1, max_engines);
  return asked_for ? static_cast<unsigned>(*asked_for) : usual_engine_count();
}

std::size_t stack_size_for(const scheduler::options& wanted) {
  if (wanted.stack_size < least_stack_size)
    throw std::invalid_argument("tscope: stack_size must be at least " +
                                std::to_string(least_stack_size) + " bytes");
  if (wanted.max_contexts == 0)
    throw std::invalid_argument("tscope: max_contexts must be at least 1");
  return wanted.stack_size / page_size() * page_size();
}

} // namespace

bool trace_schedulers() noexcept {
  return has_traced_code = true;
}

pool::pool(const scheduler::options& wanted)
    : engine_count_(engine_count_for(wanted)),
      is_oversubscribed_(engine_count_ > allowed_cpus().count()),
      stack_size_(stack_size_for(wanted)), idle_(engine_count_),
      contexts_(*this, stack_size_, wanted.max_contexts),
      placement_(allowed_cpus(), engine_count_) {
  const bool may_hide_sparks = engine_count_ == 1 || enable_fencing_all_threads();
  for (unsigned number = 0; number < engine_count_; ++number)
    engines_.emplace_back(*this, number,
                          may_hide_sparks ? spark_deque::usually_shared : spark_deque::capacity);
  follow_the_tracer();
  try {
    start_workers();
  } catch (...) {
    stop_workers();
    throw;
  }
}

pool::~pool() {
  stop_workers();
  while (visitors_ != 0) std::this_thread::yield();
}

void pool::start_workers() {
  workers_.reserve(engine_count_ - 1);
  for (unsigned number = 1; number < engine_count_; ++number) {
    workers_.emplace_back([this, number] {
      pthread_setname_np(pthread_self(), ("tscope-" + std::to_string(number)).c_str());
      const placement_claim claim(placement_.allowed());
      engines_[number].serve();
    });
  }
  placement_.arrange(workers_);
  // After a short run, a late worker would get the row in the log of one that has ended.
  while (is_traced() && started_workers_ != workers_.size()) std::this_thread::yield();
}

void pool::stop_workers() {
  is_ending_ = true;
  for (unsigned number = 1; number < engine_count_; ++number) idle_.wake(number);
  for (std::thread& worker : workers_) worker.join();
}

/// Scopes in the conjuncts need contexts in the log, even where the scheduler's user has no flag.
void pool::follow_the_tracer() {
  if (!has_traced_code && TSCOPE_TRACE_IS_OPEN() == 0) return;
  is_traced_.store(true, std::memory_order_relaxed);
  // Before any worker, so that the caller is engine 0 in the log too.
  const placement_claim claim(placement_.allowed());
  TSCOPE_ENGINE_START();
}

bool pool::can_be_destroyed() const {
  return process_ == getpid() && run_is_over_;
}

/// Not locked if the work is to be called where it is, as a part of whatever its caller runs in.
std::unique_lock<futex_lock> pool::take_turn() {
  // A forked child has no workers, and maybe a lock that one of them held.
  if (process_ != getpid()) return {};
  if (this_thread.as_engine == nullptr) return std::unique_lock(running_);
  if (&this_thread.as_engine->owner() == this) return {};
  // Another scheduler's engine must not wait, since the run in progress may be waiting for it.
  return {running_, std::try_to_lock};
}

void pool::run(separate_spark& root) {
  std::unique_lock turn = take_turn();
  if (!turn) {
    root.kind->call(root);
    return;
  }
  // The run is a conjunction of one conjunct, for which no context waits.
  conjunction whole;
  whole.parent = innermost_conjunction();
  whole.waiter = nullptr;
  whole.balance = 1;
  root.parent = &whole;
  root.conjunct = 0;
  follow_the_tracer();
  std::optional<thread_pin> pin;
  if (const auto cpu = placement_.arrange(workers_)) pin.emplace(*cpu);
  context* first = contexts_.acquire();
  if (first == nullptr) {
    const std::string reason = contexts_.describe_limit();
    contexts_.trim(0);
    throw std::runtime_error(reason);
  }
  first->assign(root);
  root_.store(first, std::memory_order_relaxed);
  is_abandoned_ = run_is_over_ = false;
  engines_[0].run(*first);
  contexts_.trim(2 * std::size_t{engine_count_});
  pin.reset();
  turn.unlock();
  if (whole.has_failed) std::rethrow_exception(take_failure(whole));
}

void pool::end_run() {
  run_is_over_ = true;
  idle_.wake(0);
}

void pool::wake(context& suspended) {
  const bool is_visitor =
      this_thread.as_engine == nullptr || &this_thread.as_engine->owner() != this;
  if (is_visitor) ++visitors_;
  if (is_traced()) TSCOPE_CONTEXT_WAKE(suspended.trace());
  contexts_.push_runnable(suspended);
  idle_.tell_of_work();
  if (is_visitor) --visitors_;
}

void pool::abandon_run(const std::string& reason) {
  const std::lock_guard lock(abandoning_);
  if (is_abandoned_) return;
  reason_for_abandoning_ = std::make_exception_ptr(std::runtime_error(reason));
  is_abandoned_ = true;
  for (engine& each : engines_) each.forbid_quick_forks();
}

bool pool::has_visible_spark() {
  return std::ranges::any_of(engines_, [](engine& each) { return each.deque().may_have_sparks(); });
}

bool pool::has_spark() {
  return std::ranges::any_of(engines_, [](engine& each) { return each.deque().size() != 0; });
}

} // namespace tscope::detail

namespace tscope {

scheduler::scheduler() : scheduler(options{}) {}

scheduler::scheduler(unsigned engines) : scheduler(options{.engines = engines}) {}

scheduler::scheduler(const options& wanted) : pool_(new detail::pool(wanted)) {}

scheduler::~scheduler() {
  if (pool_->can_be_destroyed()) delete pool_;
}

unsigned scheduler::engines() const noexcept {
  return pool_->engine_count();
}

void scheduler::run_root(detail::separate_spark& root) {
  pool_->run(root);
}

} // namespace tscope
