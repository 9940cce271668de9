#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <climits>
#include <concepts>
#include <string_view>

namespace tscope {

/// Text built without allocating, as signal handlers need. What does not fit is cut off.
template <std::size_t Capacity> class fixed_text {
public:
  fixed_text& operator<<(std::string_view text) {
    text = text.substr(0, Capacity - size_);
    std::ranges::copy(text, letters_.data() + size_);
    size_ += text.size();
    letters_[size_] = '\0';
    return *this;
  }

  fixed_text& operator<<(char letter) { return *this << std::string_view(&letter, 1); }

  template <std::integral Number> fixed_text& operator<<(Number number) {
    std::array<char, 24> digits{};
    return *this << std::string_view(digits.data(),
                                     std::to_chars(digits.begin(), digits.end(), number).ptr);
  }

  void clear() {
    size_ = 0;
    letters_[0] = '\0';
  }

  [[nodiscard]] std::string_view view() const { return {letters_.data(), size_}; }
  [[nodiscard]] const char* c_str() const { return letters_.data(); }

private:
  std::array<char, Capacity + 1> letters_{};
  std::size_t size_ = 0;
};

using path_text = fixed_text<PATH_MAX>;

} // namespace tscope
