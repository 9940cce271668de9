// The CPU's own counter: the only part of the clock that depends on the architecture.
#pragma once

#include "support/nanoseconds.hpp"

#include <cstdint>
#include <string_view>

namespace tscope::clock {

struct counter_reading {
  std::uint64_t ticks;
  unsigned cpu;
};

#if defined(__x86_64__)

inline constexpr std::string_view counter_name = "tsc";

/// May execute before earlier loads.
[[gnu::always_inline]] inline std::uint64_t read_counter() {
  return __builtin_ia32_rdtsc();
}

/// The same shifted left, which up to three bits costs nothing.
template <unsigned Bits> [[gnu::always_inline]] inline std::uint64_t read_shifted_counter() {
  std::uint64_t low = 0;
  std::uint64_t high = 0;
  asm volatile("rdtsc" : "=a"(low), "=d"(high));
  return (high << (32U + Bits)) + (low << Bits);
}

/// Executes after all that comes before it, and before all that follows.
inline std::uint64_t read_counter_in_order() {
  std::uint32_t low = 0;
  std::uint32_t high = 0;
  asm volatile("lfence; rdtsc; lfence" : "=a"(low), "=d"(high) : : "memory");
  return std::uint64_t{high} << 32U | low;
}

/// One instruction, so that the thread cannot move between the two.
inline counter_reading read_counter_and_cpu() {
  unsigned node_and_cpu = 0;
  const std::uint64_t ticks = __builtin_ia32_rdtscp(&node_and_cpu);
  return {ticks, node_and_cpu & 0xfffU};
}

#else

#if defined(__aarch64__)

inline constexpr std::string_view counter_name = "cntvct";

[[gnu::always_inline]] inline std::uint64_t read_counter() {
  std::uint64_t ticks = 0;
  asm volatile("mrs %0, cntvct_el0" : "=r"(ticks));
  return ticks;
}

inline std::uint64_t read_counter_in_order() {
  std::uint64_t ticks = 0;
  asm volatile("isb; mrs %0, cntvct_el0; isb" : "=r"(ticks) : : "memory");
  return ticks;
}

#else

inline constexpr std::string_view counter_name = "monotonic";
inline std::uint64_t read_counter() {
  return system_nanoseconds();
}
inline std::uint64_t read_counter_in_order() {
  return system_nanoseconds();
}

#endif

template <unsigned Bits> [[gnu::always_inline]] inline std::uint64_t read_shifted_counter() {
  return read_counter() << Bits;
}

/// Not reached: `counter_tells_its_cpu` is false here.
inline counter_reading read_counter_and_cpu() {
  return {read_counter(), 0};
}

#endif

/// Whether the counter keeps one rate through changes of frequency and sleep.
bool counter_is_invariant();

/// Whether the kernel keeps time by it, as it does only once it has compared all the CPUs.
bool kernel_trusts_counter();

/// Whether each CPU has a counter of its own, which may be ahead of the others or behind.
bool counter_is_per_cpu();

bool counter_tells_its_cpu();

} // namespace tscope::clock
