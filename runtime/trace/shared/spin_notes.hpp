// The loops in which a thread has yielded or polled in vain. They cost the thread no event, since
// it cannot know that a call was the last of its loop.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include <sys/types.h>

namespace tscope::trace {

/// Calls are of one loop if this many of their intervals fit into the shortest wait: 5 us each.
inline constexpr std::uint64_t rounds_in_shortest_spin = 4;

/// Only the engine stores. Once a loop has lasted it gets its `site`, with release, and from then
/// on only its `last` changes. The next slot is made ready before `finished` moves on to it.
struct spin_notes {
  /// An atomic that is not initialised, so that fresh pages stay untouched.
  template <class Number> class shared {
  public:
    Number load(std::memory_order order = std::memory_order_relaxed) {
      return std::atomic_ref(number_).load(order);
    }
    void store(Number number, std::memory_order order = std::memory_order_relaxed) {
      std::atomic_ref(number_).store(number, order);
    }

  private:
    Number number_;
  };

  /// Its times are in ticks.
  struct loop {
    shared<std::uint64_t> began;
    shared<std::uint64_t> last;
    /// One more than its id, or 0.
    shared<std::uint32_t> site;
    /// An engine passes from thread to thread.
    shared<pid_t> thread;
  };

  shared<std::uint64_t> finished;
  /// Enough for the shortest loops between two of the recorder's passes.
  std::array<loop, 2048> slots;

  loop& at(std::uint64_t number) { return slots[number % slots.size()]; }
};

} // namespace tscope::trace
