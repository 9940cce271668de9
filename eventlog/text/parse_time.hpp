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

/// For one number with its unit. It works in whole numbers, since a double would lose nanoseconds.
inline std::optional<std::uint64_t> parse_time_in_one_unit(std::string_view text) {
  using unit = std::pair<std::string_view, std::uint64_t>;
  static constexpr auto units = std::to_array<unit>({{"h", 3'600'000'000'000},
                                                     {"min", 60'000'000'000},
                                                     {"m", 60'000'000'000},
                                                     {"s", 1'000'000'000},
                                                     {"ms", 1'000'000},
                                                     {"us", 1000},
                                                     {"µs", 1000},
                                                     {"μs", 1000},
                                                     {"ns", 1}});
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

/// Nanoseconds from text such as `1.5s`, `100us` or `1h30m`.
inline std::optional<std::uint64_t> parse_time(std::string_view text) {
  constexpr std::string_view of_numbers = "0123456789.";
  if (text == "0") return 0;
  std::uint64_t total = 0;
  do {
    const std::string_view part =
        text.substr(0, text.find_first_of(of_numbers, text.find_first_not_of(of_numbers)));
    const auto time = parse_time_in_one_unit(part);
    if (!time || *time >= (std::uint64_t{1} << 63U) - total) return std::nullopt;
    total += *time;
    text.remove_prefix(part.size());
  } while (!text.empty());
  return total;
}

} // namespace tscope::eventlog
