// For telling code by its name.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace tscope::eventlog {

inline bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> starts) {
  return std::ranges::any_of(starts, [text](auto each) { return text.starts_with(each); });
}

inline bool has_any_part(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [text](auto each) { return text.find(each) != std::string_view::npos; });
}

inline std::string lower_case(std::string name) {
  for (char& letter : name)
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  return name;
}

} // namespace tscope::eventlog
