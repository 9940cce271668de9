// Samples on their way from an engine's signal handler to the recorder.
//
// The handler only copies the registers and the top of the stack. Unwinding that copy is the
// recorder's job, so no lock, allocation or bad unwind table can harm the host.
#pragma once

#include "support/futex.hpp"

#include <array>

namespace tscope::sampler {

/// Registers go by DWARF's numbers.
#if defined(__aarch64__)
inline constexpr unsigned register_count = 32;
inline constexpr unsigned stack_register = 31;
inline constexpr std::uint64_t red_zone = 0;
#else
inline constexpr unsigned register_count = 17;
inline constexpr unsigned stack_register = 7;
/// An epilogue leaves saved registers here.
inline constexpr std::uint64_t red_zone = 128;
#endif

using register_file = std::array<std::uint64_t, register_count>;

struct sample {
  std::uint64_t time;
  std::uint64_t instruction;
  std::uint64_t held_lock;
  /// How many intervals it stands for. The kernel merges those that end within one timer tick.
  std::uint32_t weight;
  std::uint32_t stack_size;
  std::int32_t thread;
  bool is_in_tracer;
  /// The timer ran out in a system call or a page fault. Only x86-64 tells.
  bool is_in_kernel;
  register_file registers;
  /// From `red_zone` below the stack pointer.
  std::array<char, (std::size_t{64} << 10U) - 512> stack;
};

/// It lives in fresh pages, whose zeros are its initial values.
struct sample_ring {
  /// The engine stores with release after filling a slot, and the recorder after reading one.
  alignas(cache_line) std::atomic<std::uint64_t> written;
  /// The weight of samples that found no room.
  std::atomic<std::uint64_t> lost;
  alignas(cache_line) std::atomic<std::uint64_t> read;
  alignas(cache_line) std::array<sample, 64> slots;
};

} // namespace tscope::sampler
