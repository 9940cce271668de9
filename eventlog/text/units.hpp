// Figures for people to read.
#pragma once

#include <cstdint>
#include <string>

namespace tscope::eventlog {

/// To six digits, such as "1.25003 ms".
std::string describe_time(std::uint64_t nanoseconds);

/// To three.
std::string brief_time(double nanoseconds);
inline std::string brief_time(std::uint64_t nanoseconds) {
  return brief_time(static_cast<double>(nanoseconds));
}

/// "12.5%" for 0.125.
std::string percentage(double share);

/// A factor, to three digits.
std::string multiple(double factor);

/// Such as "1 core" and "1.5 cores".
std::string cores_in_words(double cores);

std::string with_commas(std::uint64_t count);

} // namespace tscope::eventlog
