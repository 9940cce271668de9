#pragma once

#include <cstdint>

namespace tscope::trace {

/// The chunks of a loop that an engine has run, and has not yet logged.
struct chunk_sums {
  /// In ticks: when the first began, and the latest reading of the clock.
  std::uint64_t began = 0;
  std::uint64_t read_at = 0;
  std::uint64_t count = 0;
  std::uint64_t iterations = 0;
  /// Of the one that it is running, or 0.
  std::uint64_t iterations_running = 0;
  /// How many chunks it lets pass between two readings, and before the next.
  std::uint32_t stride = 0;
  std::uint32_t until_reading = 0;
};

} // namespace tscope::trace
