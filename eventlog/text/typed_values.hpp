// The values of options and variables, as people type them: in either case, and with any spaces
// around their parts. What could mean two things gives nothing. The tracer uses these inside its
// host, so they do not allocate.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace tscope::eventlog {

/// Takes a value apart from its front.
class typed_text {
public:
  explicit constexpr typed_text(std::string_view text) : rest_(text) { skip_spaces(); }

  [[nodiscard]] constexpr bool is_at_end() const { return rest_.empty(); }
  [[nodiscard]] constexpr std::string_view rest() const { return rest_; }

  /// Takes the word, which is in lower case, and the spaces after it, if it comes next.
  constexpr bool take(std::string_view word) {
    if (!std::ranges::equal(rest_.substr(0, word.size()), word, {}, lower_case)) return false;
    take_front(word.size());
    return true;
  }

  /// Also the dash and the minus sign that a document has in its place.
  constexpr bool take_hyphen() { return take("-") || take("\u2013") || take("\u2212"); }

  /// Takes the separators between the items of a list. False if the list has ended.
  constexpr bool find_item() {
    while (take(",") || take(";")) {
    }
    return !is_at_end();
  }

  constexpr std::string_view take_digits() { return take_any_of("0123456789"); }
  /// Such as 1.5.
  constexpr std::string_view take_decimal() { return take_any_of("0123456789."); }

  /// Up to a space, a separator or one of `ends`.
  constexpr std::string_view take_word(std::string_view ends = "") {
    std::size_t size = 0;
    while (size < rest_.size() && size_of_space(rest_.substr(size)) == 0 && rest_[size] != ',' &&
           rest_[size] != ';' && ends.find(rest_[size]) == std::string_view::npos)
      ++size;
    return take_front(size);
  }

private:
  static constexpr char lower_case(char letter) {
    return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }

  /// Pasted text has the last three, and a file from Windows leaves the carriage return.
  static constexpr std::size_t size_of_space(std::string_view text) {
    for (const std::string_view space : {" ", "\t", "\r", "\n", "\u00a0", "\u2009", "\u202f"})
      if (text.starts_with(space)) return space.size();
    return 0;
  }

  constexpr void skip_spaces() {
    while (const std::size_t size = size_of_space(rest_)) rest_.remove_prefix(size);
  }

  constexpr std::string_view take_front(std::size_t size) {
    const std::string_view front = rest_.substr(0, size);
    rest_.remove_prefix(front.size());
    skip_spaces();
    return front;
  }

  constexpr std::string_view take_any_of(std::string_view letters) {
    return take_front(rest_.find_first_not_of(letters));
  }

  std::string_view rest_;
};

constexpr bool is_blank(std::string_view text) {
  return typed_text(text).is_at_end();
}

/// `word` is in lower case.
constexpr bool is_word(std::string_view text, std::string_view word) {
  typed_text typed(text);
  return typed.take(word) && typed.is_at_end();
}

/// `words` have spaces between them.
constexpr bool is_among(std::string_view text, std::string_view words) {
  for (typed_text list(words); list.find_item();)
    if (is_word(text, list.take_word())) return true;
  return false;
}

constexpr std::optional<std::uint64_t> parse_number(std::string_view text) {
  typed_text typed(text);
  const std::string_view digits = typed.take_digits();
  if (digits.empty() || !typed.is_at_end()) return std::nullopt;
  std::uint64_t number = 0;
  for (const char digit : digits)
    if (__builtin_mul_overflow(number, 10U, &number) ||
        __builtin_add_overflow(number, digit - '0', &number))
      return std::nullopt;
  return number;
}

/// A decimal such as 1.5 times `unit`, if that is below 2^63. A double would lose nanoseconds.
constexpr std::optional<std::uint64_t> scaled(std::string_view decimal, std::uint64_t unit) {
  const std::size_t point = std::min(decimal.find('.'), decimal.size());
  const std::string_view fraction = decimal.substr(std::min(point + 1, decimal.size()));
  const auto whole = point == 0 && !fraction.empty() ? 0 : parse_number(decimal.substr(0, point));
  if (!whole || fraction.find('.') != std::string_view::npos ||
      *whole >= (std::uint64_t{1} << 63U) / unit)
    return std::nullopt;
  std::uint64_t part = 0;
  for (std::size_t place = fraction.size(); place-- != 0;)
    part = (part + static_cast<std::uint64_t>(fraction[place] - '0') * unit) / 10;
  return *whole * unit + part;
}

/// Nanoseconds from text such as `1.5s`, `100 us` or `1h 30m`. Only zero needs no unit.
constexpr std::optional<std::uint64_t> parse_time(std::string_view text) {
  using named_size = std::pair<std::string_view, std::uint64_t>;
  constexpr auto units = std::to_array<named_size>({
      {"h hr hrs hour hours", 3'600'000'000'000},
      {"m min mins minute minutes", 60'000'000'000},
      {"s sec secs second seconds", 1'000'000'000},
      {"ms msec millisecond milliseconds", 1'000'000},
      {"us \u00b5s \u03bcs usec microsecond microseconds", 1000},
      {"ns nsec nanosecond nanoseconds", 1},
  });
  typed_text typed(text);
  if (typed_text bare = typed;
      scaled(bare.take_decimal(), units[0].second) == 0U && bare.is_at_end())
    return 0;
  std::uint64_t total = 0;
  // Each unit is smaller than the one before it.
  const auto* allowed = units.begin();
  do {
    const std::string_view decimal = typed.take_decimal();
    const std::string_view name = typed.take_word("0123456789.");
    allowed = std::find_if(allowed, units.end(),
                           [&](const named_size& each) { return is_among(name, each.first); });
    const auto time = allowed != units.end() ? scaled(decimal, allowed++->second) : std::nullopt;
    if (!time || *time >= (std::uint64_t{1} << 63U) - total) return std::nullopt;
    total += *time;
  } while (!typed.is_at_end());
  return total;
}

/// Bytes from text such as `4M`, `512 kB`, `20Mi` or `1.5G`, in powers of 1024.
constexpr std::optional<std::uint64_t> parse_size(std::string_view text) {
  typed_text typed(text);
  const std::string_view decimal = typed.take_decimal();
  // 1.500 may be a thousand and a half.
  if (typed.is_at_end() || is_among(typed.rest(), "b byte bytes")) return parse_number(decimal);
  std::uint64_t unit = 1;
  for (const std::string_view names : {"k kb ki kib", "m mb mi mib", "g gb gi gib", "t tb ti tib"})
    if (unit *= 1024; is_among(typed.rest(), names)) return scaled(decimal, unit);
  return std::nullopt;
}

} // namespace tscope::eventlog
