// One thread's share of a scheduler: its deque, and its loop of finding work and running it.
#pragma once

#include "scheduler/context.hpp"
#include "scheduler/idle_engines.hpp"
#include "scheduler/spark_deque.hpp"

#include <random>

namespace tscope::detail {

class engine;

/// What the calling thread is doing. Read it afresh after anything that may suspend.
struct thread_activity {
  engine* as_engine = nullptr;
  context* running = nullptr;
  conjunction* innermost = nullptr; ///< while no context runs
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local thread_activity this_thread;

/// Sets `this_thread` and `tscope_forks`, and gives what the first was.
thread_activity change_activity(const thread_activity& next);

class alignas(cache_line) engine {
public:
  engine(pool& owner, unsigned number, std::uint32_t most_shared);

  /// As a worker: works and sleeps until the scheduler ends.
  void serve();

  /// As engine 0: starts `root`, and works until it has ended.
  void run(context& root);

  /// False if there is no room, which counts as an overflow.
  bool offer(spark& offered) { return deque_.start_push(offered) || finish_offer(); }
  bool finish_offer() noexcept;

  /// Whether `offer` is sure to succeed.
  [[nodiscard]] bool has_room() const { return deque_.size() < spark_deque::capacity; }
  void count_overflow() { ++counts_.overflowed; }

  bool take_back(const spark& offered) {
    const std::uint32_t newest = deque_.newest_index();
    if (deque_.at(newest) != &offered) [[unlikely]]
      return false;
    return (deque_.start_pop(newest) && --deque_.pops_until_report != 0) || finish_take_back();
  }
  bool finish_take_back() noexcept;

  /// From any thread: has every fork go through the library, until the next context starts.
  void forbid_quick_forks() { deque_.lowest_quick_frame = ~std::uintptr_t{0}; }

  [[nodiscard]] spark_deque& deque() { return deque_; }
  [[nodiscard]] pool& owner() const { return *owner_; }

  /// Whether the running context has too little stack left to open a conjunction.
  [[nodiscard]] bool is_near_stack_end(const void* frame) const {
    return reinterpret_cast<std::uintptr_t>(frame) - stack_bottom_ < stack_margin;
  }

  /// Room for what a conjunct calls, and for throwing.
  static constexpr std::size_t stack_margin = std::size_t{128} << 10U;

private:
  static constexpr std::uint32_t pops_per_report = 1024;

  void work_until(const std::atomic<bool>& done);
  context* find_own_work();
  context* search(const std::atomic<bool>& done);
  context* steal_for_a_while(const std::atomic<bool>& done);
  context* take_spark(spark_deque& source);
  context* steal(bool is_impatient);
  void pass_wake_up_on();
  void note(tscope_search search) const;
  context* start(spark& taken);
  context* execute(context& current);
  context* end_conjunct(spark& ended);
  void sleep(const std::atomic<bool>& done);
  void report_counts();

  spark_deque deque_;
  pool* owner_;
  idle_engines* idle_;
  std::uintptr_t stack_bottom_ = 0;
  /// Since the last report. A quick push is not counted: it shows in how the deque's end has moved.
  tscope_spark_counts counts_{};
  std::uint32_t end_at_report_ = 0;
  std::uint64_t pops_that_moved_end_ = 0; ///< of those that were not quick
  /// Held before a spark is taken, since a taken spark cannot be put back.
  context* spare_ = nullptr;
  unsigned number_;
  std::minstd_rand victims_;
};

inline conjunction*& innermost_conjunction() {
  return this_thread.running != nullptr ? tscope_forks->innermost : this_thread.innermost;
}

} // namespace tscope::detail
