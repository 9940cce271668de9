#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tscope::eventlog {

/// Bytes from text such as `4M`, `512kB` or `1.5G`, in powers of 1024.
inline std::optional<std::uint64_t> parse_size(std::string_view text) {
  double number = 0;
  const auto [end, error] =
      std::from_chars(text.begin(), text.end(), number, std::chars_format::fixed);
  if (error != std::errc{}) return std::nullopt;
  std::string_view unit(end, text.end());
  constexpr std::string_view prefixes = "kKmMgGtT";
  if (const std::size_t at = unit.empty() ? std::string_view::npos : prefixes.find(unit[0]);
      at != std::string_view::npos) {
    number *= static_cast<double>(std::uint64_t{1} << (10 * (at / 2 + 1)));
    unit.remove_prefix(unit.substr(1) == "iB" ? 2 : 1);
  }
  const bool in_range = number >= 0 && number < 0x1p63;
  if (!in_range || (!unit.empty() && unit != "B" && unit != "b")) return std::nullopt;
  return static_cast<std::uint64_t>(number);
}

} // namespace tscope::eventlog
