#pragma once

#include <cstdint>

namespace tscope::eventlog {

/// Whether a process's children used so much CPU time that its own log is beside the point.
constexpr bool is_most_of_the_work(std::uint64_t of_children, std::uint64_t own) {
  // The kernel counts it in hundredths of a second.
  constexpr std::uint64_t least = 50'000'000;
  return of_children >= least && of_children > own;
}

} // namespace tscope::eventlog
