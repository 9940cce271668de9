#pragma once

#include <cstdint>
#include <ctime>
#include <ratio>

namespace tscope {

inline std::uint64_t nanoseconds_of(const timespec& time) {
  return static_cast<std::uint64_t>(time.tv_sec * std::nano::den + time.tv_nsec);
}

inline std::uint64_t system_nanoseconds(clockid_t clock = CLOCK_MONOTONIC) {
  timespec now{};
  clock_gettime(clock, &now);
  return nanoseconds_of(now);
}

} // namespace tscope
