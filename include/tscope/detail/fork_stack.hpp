// Part of <tscope/parallel.hpp>: the owner's end of an engine's deque, which `par` uses inline.
// Programs are compiled against this layout. runtime/scheduler/spark_deque.hpp has the protocol.
#pragma once

#include <atomic>
#include <cstdint>

// A step of a fork. Unoptimised, its locals would stay in the frame of every level of a recursion.
#ifdef __OPTIMIZE__
#define TSCOPE_STEP_ [[gnu::always_inline]]
#else
#define TSCOPE_STEP_
#endif

namespace tscope::detail {

struct conjunction;
struct spark;

struct fork_stack {
  static constexpr std::uint32_t slot_count = 8192;
  static constexpr std::uint32_t most_hidden = 4092;

  std::atomic<spark*> slots[slot_count]{}; // NOLINT(modernize-avoid-c-arrays)
  /// Its low half is the index of the first hidden spark, or else far from any index in use.
  alignas(64) std::atomic<std::uint64_t> ends{0};
  /// The owner stores it with release after the slot, and a thief that claims loads with acquire.
  alignas(64) std::atomic<std::uint32_t> bottom{0};
  std::uint32_t pops_until_report = 0;
  /// A fork from a frame below this is for the library to judge.
  std::atomic<std::uintptr_t> lowest_quick_frame{~std::uintptr_t{0}};
  /// The running context's.
  conjunction* innermost = nullptr;

  /// If it gives false, the library must finish the push.
  [[nodiscard]] TSCOPE_STEP_ bool start_push(spark& offered) {
    const std::uint32_t index = bottom.load(std::memory_order_relaxed);
    slots[index % slot_count].store(&offered, std::memory_order_relaxed);
    move_bottom(index + 1);
    return is_hidden(index);
  }

  /// Whether the next push is of a hidden spark, and so is sure to have room.
  [[nodiscard]] TSCOPE_STEP_ bool has_quick_room() const {
    return is_hidden(bottom.load(std::memory_order_relaxed));
  }

  [[nodiscard]] TSCOPE_STEP_ std::uint32_t newest_index() const {
    return bottom.load(std::memory_order_relaxed) - 1;
  }
  [[nodiscard]] TSCOPE_STEP_ spark* at(std::uint32_t index) const {
    return slots[index % slot_count].load(std::memory_order_relaxed);
  }

  /// If it gives false, the library must finish the pop.
  [[nodiscard]] TSCOPE_STEP_ bool start_pop(std::uint32_t newest) {
    move_bottom(newest);
    // What has been pushed is never too far up.
    return static_cast<std::int32_t>(distance_of(newest)) >= 0;
  }

private:
  [[nodiscard]] TSCOPE_STEP_ std::uint32_t distance_of(std::uint32_t index) const {
    return index - static_cast<std::uint32_t>(ends.load(std::memory_order_acquire));
  }
  [[nodiscard]] TSCOPE_STEP_ bool is_hidden(std::uint32_t index) const {
    return distance_of(index) < most_hidden;
  }

  TSCOPE_STEP_ void move_bottom(std::uint32_t moved) {
    bottom.store(moved, std::memory_order_release);
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
};

} // namespace tscope::detail

/// The calling engine's. Outside a scheduler it is one that is empty, and takes no quick fork.
extern "C" __thread __attribute__((
    visibility("default"), tls_model("initial-exec"))) tscope::detail::fork_stack* tscope_forks;

namespace tscope::detail {

// A compiler would keep the thread's address across a switch of contexts.
#if defined(__x86_64__) && defined(__LP64__)
TSCOPE_STEP_ inline fork_stack& own_fork_stack() {
  fork_stack* own = nullptr;
  __asm__ __volatile__("movq tscope_forks@gottpoff(%%rip), %0\n\tmovq %%fs:(%0), %0"
                       : "=r"(own)
                       :
                       : "memory");
  return *own;
}
#else
[[gnu::noinline]] inline fork_stack& own_fork_stack() {
  __asm__ __volatile__("" : : : "memory");
  return *tscope_forks;
}
#endif

} // namespace tscope::detail
