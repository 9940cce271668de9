#pragma once

#include <cstddef>
#include <cstdint>

namespace tscope::eventlog {

/// A table stops growing here, which keeps memory bounded. What it then lacks is not held against
/// the log.
inline constexpr std::size_t max_tracked = 150'000;

/// The analysis tells so many threads apart, and says so if a log has more.
inline constexpr std::size_t most_threads = 2'000'000;

/// The microsecond that ThreadScope gives an event.
constexpr std::uint64_t microsecond_of(std::uint64_t time) {
  return (time + 999) / 1000;
}

} // namespace tscope::eventlog
