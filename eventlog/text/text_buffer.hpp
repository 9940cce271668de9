// Output that is built a few bytes at a time, at the speed that a gigabyte of log needs.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <cstring>
#include <functional>
#include <string_view>
#include <vector>

namespace tscope::eventlog {

/// Text that is copied in a few moves of one size.
struct short_text {
  static constexpr std::size_t capacity = 64;

  std::array<char, capacity> letters{};
  std::size_t size = 0;

  short_text() = default;
  explicit short_text(std::string_view text) : size(text.copy(letters.data(), capacity)) {}
};

class text_buffer {
public:
  using sink = std::function<void(std::string_view)>;

  explicit text_buffer(sink destination)
      : destination_(std::move(destination)), storage_(capacity), at_(storage_.data()) {}

  [[gnu::always_inline]] text_buffer& operator<<(std::string_view text) {
    if (text.size() > room()) [[unlikely]] {
      flush();
      if (text.size() > capacity) {
        destination_(text);
        return *this;
      }
    }
    at_ = std::ranges::copy(text, at_).out;
    return *this;
  }

  [[gnu::always_inline]] text_buffer& operator<<(const short_text& text) {
    char* const start = reserve(short_text::capacity);
    at_ = start + text.size;
    std::memcpy(start, text.letters.data(), short_text::capacity);
    return *this;
  }

  text_buffer& operator<<(char letter) {
    *reserve(1) = letter;
    ++at_;
    return *this;
  }

  template <std::integral Number> text_buffer& operator<<(Number number) {
    char* const start = reserve(longest_number);
    at_ = std::to_chars(start, start + longest_number, number).ptr;
    return *this;
  }

  void hexadecimal(std::uint64_t number) {
    char* const start = reserve(longest_number);
    at_ = std::to_chars(start, start + longest_number, number, 16).ptr;
  }

  /// At least `Width` characters, with spaces on the left.
  template <std::size_t Width> void right_aligned(std::uint64_t number) {
    char* const start = reserve(longest_number);
    std::size_t digits = 1;
    for (std::uint64_t rest = number; rest >= 10; rest /= 10) ++digits;
    std::memset(start, ' ', Width);
    at_ = start + std::max(Width, digits);
    for (char* place = at_; digits != 0; --digits, number /= 10)
      *--place = static_cast<char>('0' + number % 10);
  }

  /// Exactly three digits, for a number below 1000.
  void three_digits(std::uint64_t number) {
    static constexpr auto table = [] {
      std::array<std::array<char, 4>, 1000> all{};
      for (std::size_t each = 0; each < all.size(); ++each)
        all[each] = {static_cast<char>('0' + each / 100), static_cast<char>('0' + each / 10 % 10),
                     static_cast<char>('0' + each % 10)};
      return all;
    }();
    std::memcpy(reserve(4), table[number].data(), 4);
    at_ += 3;
  }

  void flush() {
    destination_({storage_.data(), capacity - room()});
    at_ = storage_.data();
  }

private:
  static constexpr std::size_t capacity = std::size_t{128} << 10U;
  static constexpr std::size_t longest_number = 24;

  [[nodiscard]] std::size_t room() const {
    return static_cast<std::size_t>(storage_.data() + capacity - at_);
  }

  char* reserve(std::size_t size) {
    if (size > room()) [[unlikely]]
      flush();
    return at_;
  }

  sink destination_;
  std::vector<char> storage_;
  char* at_;
};

} // namespace tscope::eventlog
