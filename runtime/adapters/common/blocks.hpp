// The adapters' memory. The host's malloc is left alone: it may be counting, or be the one that
// waits, and it would pass its lock between CPUs for each task that one thread makes and another
// frees. Here a thread keeps its own free blocks, and passes them on in batches.
#pragma once

#include "support/futex.hpp"

#include <cstddef>

namespace tscope::adapters {

inline constexpr std::size_t largest_block = 4 * cache_line;

/// Whole cache lines. Null if there is no memory, in which case tracing has stopped for good.
void* allocate_block(std::size_t size) noexcept;
void free_block(void* block, std::size_t size) noexcept;

bool has_run_out_of_blocks();

/// For a thread that is about to end.
void hand_back_blocks();
void reset_blocks_in_child();

/// A base for what lives in a block. `new` then gives null on failure.
template <class Derived> struct in_block {
  static void* operator new(std::size_t size) noexcept {
    static_assert(sizeof(Derived) <= largest_block);
    return allocate_block(size);
  }
  static void operator delete(void* block) noexcept { free_block(block, sizeof(Derived)); }

private:
  in_block() = default;
  friend Derived;
};

} // namespace tscope::adapters
