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

inline conjunction*& innermost_conjunction() {
  return this_thread.running != nullptr ? this_thread.running->innermost() : this_thread.innermost;
}

class alignas(cache_line) engine {
public:
  engine(pool& owner, unsigned number);

  /// As a worker: works and sleeps until the scheduler ends.
  void serve();

  /// As engine 0: starts `root`, and works until it has ended.
  void run(context& root);

  /// Whether a spark can be offered. If not, it counts as overflowed.
  bool admits_spark() {
    if (deque_.has_room()) [[likely]]
      return true;
    ++counts_.overflowed;
    return false;
  }

  void offer(spark& offered) {
    deque_.push(offered);
    if (++counts_.created == sparks_per_report || idle_->any()) [[unlikely]]
      tell_of_sparks();
  }

  bool take_back(spark& offered) {
    if (!deque_.pop_if_newest(&offered)) return false;
    ++counts_.fizzled;
    return true;
  }

  [[nodiscard]] spark_deque& deque() { return deque_; }
  [[nodiscard]] pool& owner() const { return *owner_; }

  /// Whether the running context has too little stack left to open a conjunction.
  [[nodiscard]] bool is_near_stack_end(const void* frame) const {
    return reinterpret_cast<std::uintptr_t>(frame) - stack_bottom_ < stack_margin;
  }

  /// Room for what a conjunct calls, and for throwing.
  static constexpr std::size_t stack_margin = std::size_t{128} << 10U;

private:
  static constexpr std::uint64_t sparks_per_report = 1024;

  void work_until(const std::atomic<bool>& done);
  context* find_work(const std::atomic<bool>& done);
  context* take_spark(spark_deque& source);
  context* steal();
  context* start(spark& taken);
  context* execute(context& current);
  context* end_conjunct(spark& ended);
  void sleep(const std::atomic<bool>& done);
  void tell_of_sparks() noexcept;
  void report_counts();

  spark_deque deque_;
  pool* owner_;
  idle_engines* idle_;
  std::uintptr_t stack_bottom_ = 0;
  tscope_spark_counts counts_{};
  /// Held before a spark is taken, since a taken spark cannot be put back.
  context* spare_ = nullptr;
  unsigned number_;
  std::minstd_rand victims_;
};

} // namespace tscope::detail
