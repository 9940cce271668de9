#include "text/units.hpp"

#include <fmt/format.h>

#include <cmath>

namespace tscope::eventlog {
namespace {

/// `rollover` is the least value that these digits would show as 1000.
std::string time_to_digits(double nanoseconds, int digits, double rollover) {
  for (const char* unit : {"ns", "us", "ms"}) {
    if (std::abs(nanoseconds) < rollover)
      return fmt::format("{:.{}g} {}", nanoseconds, digits, unit);
    nanoseconds /= 1000;
  }
  // Beyond these digits, the format `g` would give an exponent.
  return std::abs(nanoseconds) < std::pow(10, digits) - 0.5
             ? fmt::format("{:.{}g} s", nanoseconds, digits)
             : fmt::format("{:.0f} s", nanoseconds);
}

} // namespace

std::string describe_time(std::uint64_t nanoseconds) {
  return time_to_digits(static_cast<double>(nanoseconds), 6, 999.9995);
}

std::string brief_time(double nanoseconds) {
  return time_to_digits(nanoseconds, 3, 999.5);
}

std::string percentage(double share) {
  return fmt::format("{:.1f}%", 100 * share);
}

std::string multiple(double factor) {
  const double size = std::abs(factor);
  return fmt::format("{:.{}f}", factor, (size < 9.995 ? 1 : 0) + (size < 99.95 ? 1 : 0));
}

std::string cores_in_words(double cores) {
  return fmt::format("{:g} core{}", cores, cores == 1 ? "" : "s");
}

std::string with_commas(std::uint64_t count) {
  std::string digits = std::to_string(count);
  for (std::size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

} // namespace tscope::eventlog
