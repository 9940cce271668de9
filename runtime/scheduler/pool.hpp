// What the engines of one scheduler share.
#pragma once

#include "scheduler/context_store.hpp"
#include "scheduler/engine.hpp"
#include "scheduler/placement.hpp"
#include "support/futex_lock.hpp"

#include <tscope/parallel.hpp>

#include <deque>
#include <mutex>

namespace tscope::detail {

class pool {
public:
  explicit pool(const scheduler::options& wanted);
  pool(const pool&) = delete;
  pool& operator=(const pool&) = delete;
  ~pool();

  void run(separate_spark& root);

  /// False in a forked child, or when the program exits from inside `run`.
  [[nodiscard]] bool can_be_destroyed() const;

  /// From any thread: has an engine go on with a suspended context.
  void wake(context& suspended);

  void end_run();
  void count_started_worker() { ++started_workers_; }

  /// After a limit is hit, every conjunct that has yet to start or fork throws `reason`.
  void abandon_run(const std::string& reason);
  [[nodiscard]] bool is_abandoned() const { return is_abandoned_; }
  [[noreturn]] void throw_reason_for_abandoning() const {
    std::rethrow_exception(reason_for_abandoning_);
  }

  /// It may be true for a while after the last spark has gone.
  [[nodiscard]] bool has_visible_spark();
  /// Exact while all engines sleep.
  [[nodiscard]] bool has_spark();
  [[nodiscard]] bool has_visible_work() { return contexts_.has_runnable() || has_visible_spark(); }

  [[nodiscard]] unsigned engine_count() const { return engine_count_; }
  [[nodiscard]] std::size_t stack_size() const { return stack_size_; }
  [[nodiscard]] bool is_oversubscribed() const { return is_oversubscribed_; }
  [[nodiscard]] bool is_traced() const { return is_traced_.load(std::memory_order_relaxed); }
  [[nodiscard]] const std::atomic<bool>& is_ending() const { return is_ending_; }
  [[nodiscard]] const std::atomic<bool>& run_is_over() const { return run_is_over_; }
  engine& engine_at(unsigned number) { return engines_[number]; }
  context_store& contexts() { return contexts_; }
  idle_engines& idle() { return idle_; }
  [[nodiscard]] bool is_root(const context& one) const {
    return &one == root_.load(std::memory_order_relaxed);
  }
  /// Orders what the caller of `run` does next after all the run's work.
  tscope_gate& end_of_run() { return end_of_run_; }

private:
  std::unique_lock<futex_lock> take_turn();
  void start_workers();
  void stop_workers();
  void follow_the_tracer();

  unsigned engine_count_;
  bool is_oversubscribed_;
  std::atomic<bool> is_abandoned_{false};
  std::atomic<bool> is_traced_{false};
  /// These two are seq_cst, as reasons not to sleep.
  std::atomic<bool> is_ending_{false};
  std::atomic<bool> run_is_over_{true};
  std::size_t stack_size_;
  pid_t process_ = getpid();
  std::deque<engine> engines_;

  idle_engines idle_;
  context_store contexts_;
  placement placement_;
  std::vector<std::thread> workers_;
  std::atomic<unsigned> started_workers_{0};
  /// Other threads inside `wake`, which the end of the run does not wait for.
  std::atomic<unsigned> visitors_{0};
  std::atomic<const context*> root_{nullptr};
  tscope_gate end_of_run_{};
  /// Its holder may try it again, through another scheduler, which std::mutex forbids.
  futex_lock running_;
  std::mutex abandoning_;
  std::exception_ptr reason_for_abandoning_;
};

} // namespace tscope::detail
