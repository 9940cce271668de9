// A Chase-Lev deque of fixed size. Its owner pushes and pops at the bottom, and thieves take the
// top.
//
// The sparks are those from `top_` up to `bottom_`. The owner lowers `bottom_` and then reads
// `top_`; a thief reads them the other way round. With all four seq_cst, they can meet only over
// the last spark, and the exchange on `top_` decides that.
#pragma once

#include "support/futex.hpp"

#include <tscope/detail/fork_join.hpp>

#include <array>

namespace tscope::detail {

class spark_deque {
public:
  static constexpr std::int64_t capacity = 4096;

  [[nodiscard]] bool has_room() const {
    return bottom_.load(std::memory_order_relaxed) - top_.load(std::memory_order_acquire) <
           capacity;
  }

  /// Needs room. The store is seq_cst for the sake of sleepers: see idle_engines.hpp.
  void push(spark& offered) {
    const std::int64_t bottom = bottom_.load(std::memory_order_relaxed);
    slot(bottom).store(&offered, std::memory_order_relaxed);
    bottom_.store(bottom + 1);
  }

  /// Pops `wanted` if it is the newest spark.
  bool pop_if_newest(const spark* wanted) {
    const std::int64_t newest = bottom_.load(std::memory_order_relaxed) - 1;
    if (slot(newest).load(std::memory_order_relaxed) != wanted) [[unlikely]]
      return false;
    bottom_.store(newest);
    std::int64_t top = top_.load();
    if (top < newest) [[likely]]
      return true;
    const bool won = top == newest && top_.compare_exchange_strong(top, top + 1);
    bottom_.store(newest + 1, std::memory_order_release);
    return won;
  }

  spark* pop() {
    spark* newest =
        slot(bottom_.load(std::memory_order_relaxed) - 1).load(std::memory_order_relaxed);
    return pop_if_newest(newest) ? newest : nullptr;
  }

  /// Null if the deque is empty, or another engine was quicker.
  spark* steal() {
    std::int64_t top = top_.load();
    if (top >= bottom_.load()) return nullptr;
    spark* oldest = slot(top).load(std::memory_order_relaxed);
    return top_.compare_exchange_strong(top, top + 1) ? oldest : nullptr;
  }

  [[nodiscard]] std::uint64_t size() const {
    const std::int64_t top = top_.load();
    return static_cast<std::uint64_t>(std::max<std::int64_t>(bottom_.load() - top, 0));
  }

private:
  std::atomic<spark*>& slot(std::int64_t index) {
    return slots_[static_cast<std::size_t>(index & (capacity - 1))];
  }

  alignas(cache_line) std::atomic<std::int64_t> top_{0};
  alignas(cache_line) std::atomic<std::int64_t> bottom_{0};
  alignas(cache_line) std::array<std::atomic<spark*>, capacity> slots_{};
};

} // namespace tscope::detail
