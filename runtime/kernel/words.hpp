// The text of the kernel's files.
#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string_view>

namespace tscope::kernel {

/// Takes off the text up to the next `separator`, and gives it.
inline std::string_view take_word(std::string_view& text, char separator = ' ') {
  const std::string_view word = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

/// Counting from 0.
inline std::string_view word_at(std::string_view text, unsigned index, char separator = ' ') {
  for (; index != 0; --index) take_word(text, separator);
  return take_word(text, separator);
}

/// 0 unless the text starts with a digit.
inline std::uint64_t number_in(std::string_view text) {
  std::uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

} // namespace tscope::kernel
