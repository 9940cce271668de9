#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tscope::eventlog {

inline std::optional<std::uint64_t> parse_number(std::string_view digits) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  return error == std::errc{} && end == digits.end() ? std::optional(number) : std::nullopt;
}

/// Nanoseconds from text such as `1.5s` or `100us`. It works in whole numbers, since a double would
/// lose some.
inline std::optional<std::uint64_t> parse_time(std::string_view text) {
  using unit = std::pair<std::string_view, std::uint64_t>;
  static constexpr auto units = std::to_array<unit>({{"s", 1'000'000'000},
                                                     {"ms", 1'000'000},
                                                     {"us", 1000},
                                                     {"µs", 1000},
                                                     {"μs", 1000},
                                                     {"ns", 1}});
  if (text == "0") return 0;
  const std::size_t number_size = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string_view number = text.substr(0, number_size);
  const std::size_t point = std::min(number.find('.'), number.size());
  const std::string_view fraction = number.substr(std::min(point + 1, number.size()));
  const auto whole = point == 0 && !fraction.empty() ? 0 : parse_number(number.substr(0, point));
  const auto* scale = std::ranges::find(units, text.substr(number_size), &unit::first);
  if (!whole || scale == units.end() || fraction.find('.') != std::string_view::npos ||
      *whole >= (std::uint64_t{1} << 63U) / scale->second)
    return std::nullopt;
  std::uint64_t time = *whole * scale->second;
  std::uint64_t place = scale->second;
  for (const char digit : fraction) time += (place /= 10) * static_cast<std::uint64_t>(digit - '0');
  return time;
}

} // namespace tscope::eventlog
