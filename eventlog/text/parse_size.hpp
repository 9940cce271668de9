#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tscope::eventlog {

/// Bytes from text such as `4M`, `512kB`, `20Mi` or `1.5G`, in powers of 1024.
inline std::optional<std::uint64_t> parse_size(std::string_view text) {
  // Digit by digit, since from_chars for a double would bring much of libstdc++ into the tracer.
  double digits = 0;
  double scale = 1;
  bool has_digit = false;
  bool is_fraction = false;
  std::string_view unit = text;
  for (; !unit.empty(); unit.remove_prefix(1)) {
    if (unit[0] == '.' && !is_fraction) {
      is_fraction = true;
      continue;
    }
    if (unit[0] < '0' || unit[0] > '9') break;
    has_digit = true;
    digits = digits * 10 + (unit[0] - '0');
    if (is_fraction) scale *= 10;
  }
  if (!has_digit) return std::nullopt;
  double number = digits / scale;
  constexpr std::string_view prefixes = "kKmMgGtT";
  if (const std::size_t at = unit.empty() ? std::string_view::npos : prefixes.find(unit[0]);
      at != std::string_view::npos) {
    number *= static_cast<double>(std::uint64_t{1} << (10 * (at / 2 + 1)));
    unit.remove_prefix(unit.substr(1).starts_with('i') ? 2 : 1);
  }
  const bool in_range = number >= 0 && number < 0x1p63;
  if (!in_range || (!unit.empty() && unit != "B" && unit != "b")) return std::nullopt;
  return static_cast<std::uint64_t>(number);
}

} // namespace tscope::eventlog
