// The kernel's records have the times of CLOCK_MONOTONIC, as it is outside any time namespace.
#pragma once

#include "support/small_file.hpp"
#include "trace/shared/shared_state.hpp"

#include <sstream>

namespace tscope::recorder {

struct same_moment {
  std::uint64_t of_kernel;
  std::uint64_t in_log;

  [[nodiscard]] std::uint64_t log_time_of(std::uint64_t time) const {
    return time > of_kernel ? in_log + (time - of_kernel)
                            : in_log - std::min(of_kernel - time, in_log);
  }
};

/// Modulo 2 to the 64th.
inline std::uint64_t offset_of_time_namespace() {
  std::array<char, 128> text{};
  std::istringstream fields(std::string(read_small_file("/proc/self/timens_offsets", text)));
  std::string clock;
  std::int64_t seconds = 0;
  std::int64_t nanoseconds = 0;
  fields >> clock >> seconds >> nanoseconds;
  return static_cast<std::uint64_t>(seconds * std::nano::den + nanoseconds);
}

/// The recorder may be preempted between two readings.
inline same_moment read_both_clocks() {
  constexpr std::uint64_t tolerance_ns = 1000;
  static const std::uint64_t offset = offset_of_time_namespace();
  for (int attempts_left = 8;; --attempts_left) {
    const std::uint64_t before = system_nanoseconds();
    const std::uint64_t in_log = trace::tracer.now();
    const std::uint64_t after = system_nanoseconds();
    if (after - before < tolerance_ns || attempts_left == 0)
      return {before + (after - before) / 2 - offset, in_log};
  }
}

} // namespace tscope::recorder
