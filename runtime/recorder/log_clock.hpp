// The kernel's records have the times of CLOCK_MONOTONIC.
#pragma once

#include "trace/shared/shared_state.hpp"

namespace tscope::recorder {

struct same_moment {
  std::uint64_t monotonic;
  std::uint64_t in_log;

  [[nodiscard]] std::uint64_t log_time_of(std::uint64_t earlier) const {
    return in_log - std::min(monotonic - std::min(earlier, monotonic), in_log);
  }
};

/// The recorder may be preempted between two readings.
inline same_moment read_both_clocks() {
  constexpr std::uint64_t tolerance_ns = 1000;
  for (int attempts_left = 8;; --attempts_left) {
    const std::uint64_t before = system_nanoseconds();
    const std::uint64_t in_log = trace::tracer.now();
    const std::uint64_t after = system_nanoseconds();
    if (after - before < tolerance_ns || attempts_left == 0)
      return {before + (after - before) / 2, in_log};
  }
}

} // namespace tscope::recorder
