// A scheduler's contexts: those free to take a spark, and those ready to go on with one.
#pragma once

#include "scheduler/context.hpp"

#include <boost/lockfree/queue.hpp>
#include <boost/lockfree/stack.hpp>

#include <string>

namespace tscope::detail {

class context_store {
public:
  context_store(pool& owner, std::size_t stack_size, std::size_t limit)
      : owner_(&owner), stack_size_(stack_size), limit_(limit) {}
  context_store(const context_store&) = delete;
  context_store& operator=(const context_store&) = delete;
  ~context_store() { trim(0); }

  /// A free context, or null at the limit.
  context* acquire() noexcept;
  void release(context* finished) noexcept;
  [[nodiscard]] bool can_acquire() const;

  /// Why `acquire` gave null.
  [[nodiscard]] std::string describe_limit() const;

  /// Between runs: gives back the stacks of all but `kept` free contexts.
  void trim(std::size_t kept);

  /// Never allocates: the queue has a node for every context.
  void push_runnable(context& woken) {
    runnable_.push(&woken);
    ++runnable_count_;
  }

  context* pop_runnable() {
    context* next = nullptr;
    if (!has_runnable() || !runnable_.pop(next)) return nullptr;
    --runnable_count_;
    return next;
  }

  [[nodiscard]] bool has_runnable() const { return runnable_count_ > 0; }

private:
  context* pop_free();
  context* create() noexcept;

  pool* owner_;
  std::size_t stack_size_;
  std::size_t limit_;

  /// All seq_cst, for sleepers. A pop may come before its push is counted, hence the signs.
  std::atomic<std::size_t> count_{0}; ///< free or not
  std::atomic<std::size_t> nodes_{0}; ///< that each of the two containers has
  std::atomic<bool> memory_ran_out_{false};
  boost::lockfree::stack<context*> free_{0};
  std::atomic<std::ptrdiff_t> free_count_{0};
  boost::lockfree::queue<context*> runnable_{0};
  std::atomic<std::ptrdiff_t> runnable_count_{0};
};

} // namespace tscope::detail
