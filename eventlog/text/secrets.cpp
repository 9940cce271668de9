#include "text/secrets.hpp"

#include <algorithm>
#include <array>
#include <utility>

namespace tscope::eventlog {
namespace {

bool is_digit(char each) {
  return each >= '0' && each <= '9';
}

bool is_lower_case(char each) {
  return each >= 'a' && each <= 'z';
}

bool is_letter(char each) {
  return is_lower_case(static_cast<char>(each | 0x20));
}

/// `others` are allowed beside letters and digits.
bool has_only(std::string_view word, std::string_view others) {
  return std::ranges::all_of(word, [others](char each) {
    return is_letter(each) || is_digit(each) || others.find(each) != std::string_view::npos;
  });
}

bool has_part(std::string_view word, std::string_view lower_case_part) {
  return !std::ranges::search(word, lower_case_part, {}, [](char each) {
            return static_cast<char>(each | 0x20);
          }).empty();
}

/// The value of such an option is left out, whatever it looks like.
bool asks_for_secret(std::string_view name) {
  constexpr auto parts =
      std::to_array<std::string_view>({"pass", "pwd", "secret", "token", "key", "auth", "cred",
                                       "cookie", "session", "-pin", "otp"});
  return name == "pin" ||
         std::ranges::any_of(parts, [name](std::string_view each) { return has_part(name, each); });
}

/// Such as 8, 0.25 or 512M. One of six digits may be a code.
bool is_small_number(std::string_view word) {
  constexpr std::size_t most_digits = 5;
  const std::size_t size = std::min(word.find_first_not_of("0123456789."), word.size());
  return size != 0 && size <= most_digits && word.size() - size <= 2 &&
         std::ranges::all_of(word.substr(size), is_letter);
}

/// After -p, anything else may be a password.
bool is_count(std::string_view word) {
  return word.size() <= 3 && std::ranges::all_of(word, is_digit);
}

/// A path, or a name with a short extension. Keys in base 64 have slashes, and tokens have dots,
/// but both have long stretches that mix digits and letters of both cases.
bool is_file(std::string_view word) {
  constexpr std::size_t longest_extension = 8;
  if (word.empty() || !has_only(word, "/._-+%")) return false;
  const std::string_view extension = word.substr(std::min(word.rfind('.'), word.size() - 1) + 1);
  const bool has_extension = !extension.empty() && extension.size() <= longest_extension &&
                             is_lower_case(extension.front()) &&
                             std::ranges::all_of(extension, [](char each) {
                               return is_lower_case(each) || is_digit(each);
                             });
  const auto is_upper_case = [](char each) { return is_letter(each) && !is_lower_case(each); };
  const bool looks_random =
      std::ranges::any_of(word, is_digit) && std::ranges::any_of(word, is_upper_case);
  const bool is_rooted = word.starts_with('/') || word.starts_with("./") || word.starts_with("../");
  return has_extension || word == "." || word == ".." ||
         ((is_rooted || word.find('/') != std::string_view::npos) && !looks_random);
}

/// Such as "pack-objects", or a class such as "Main".
bool is_subcommand(std::string_view word) {
  constexpr std::size_t longest = 20;
  return !word.empty() && word.size() <= longest && is_letter(word.front()) &&
         std::ranges::all_of(
             word, [](char each) { return is_letter(each) || each == '-' || each == '_'; });
}

class command_copy {
public:
  explicit command_copy(std::span<char> room) : room_(room) {}

  void add_word(std::string_view word) {
    if (size_ == 0)
      add_program(word);
    else if (word.starts_with('-'))
      add_option(word);
    else
      add_operand(word);
    put({"\0", 1});
  }

  [[nodiscard]] std::string_view text() const { return {room_.data(), size_}; }

private:
  void put(std::string_view text) {
    size_ += text.copy(room_.data() + size_, room_.size() - size_);
  }

  void put_value(std::string_view value, bool is_secret) {
    const bool is_plain = value.empty() || is_small_number(value) || is_file(value);
    put(is_plain && !is_secret ? value : hidden_word);
  }

  /// A program that sets its title makes one word of its whole command.
  void add_program(std::string_view word) {
    const std::size_t end =
        std::min(word.find(' ', word.substr(0, word.find(" -")).rfind('/') + 1), word.size());
    put(has_only(word.substr(0, end), "/._-+:[]() ") ? word.substr(0, end)
                                                     : program_in(word.substr(0, end)));
    for (word.remove_prefix(end); !word.empty();) {
      const std::string_view next = word.substr(1, word.find(' ', 1) - 1);
      put(" ");
      if (next.starts_with('-'))
        add_option(next);
      else
        add_operand(next);
      word.remove_prefix(next.size() + 1);
    }
  }

  static std::string_view program_in(std::string_view word) {
    return word.find("://") == std::string_view::npos ? word : hidden_word;
  }

  void add_option(std::string_view word) {
    // Such as -O2, -fPIC or -lm. In "-phunter2", as MySQL takes it, the value follows at once.
    constexpr std::size_t longest_cluster = 5;
    const std::string_view name = word.substr(0, word.find('='));
    const bool is_long = word.starts_with("--") || name != word;
    has_had_option_ = true;
    is_secret_due_ = false;
    follows_p_ = word == "-p";
    if (is_long && has_only(name, "-_.:+") && !word.starts_with("-p")) {
      put(word.substr(0, name.size() + 1));
      if (name != word) put_value(word.substr(name.size() + 1), asks_for_secret(name));
      is_secret_due_ = name == word && asks_for_secret(name);
    } else if (word.size() <= longest_cluster && has_only(word, "-") &&
               (word.size() <= 3 || word[1] != 'p')) {
      put(word);
      is_secret_due_ = asks_for_secret(word);
    } else {
      put(word.substr(0, 2));
      put_value(word.substr(2), word[1] == 'p' && !is_count(word.substr(2)));
      is_secret_due_ = asks_for_secret(word);
    }
  }

  void add_operand(std::string_view word) {
    const bool may_be_password = std::exchange(follows_p_, false) && !is_count(word);
    const bool is_secret = std::exchange(is_secret_due_, false) || may_be_password;
    const bool is_first = !has_had_option_ && !has_had_operand_;
    has_had_operand_ = true;
    if (is_first && is_subcommand(word)) {
      put(word);
      is_secret_due_ = asks_for_secret(word);
    } else {
      put_value(word, is_secret);
    }
  }

  std::span<char> room_;
  std::size_t size_ = 0;
  bool has_had_option_ = false;
  bool has_had_operand_ = false;
  bool is_secret_due_ = false;
  bool follows_p_ = false;
};

} // namespace

std::string_view without_secrets(std::string_view command, std::span<char> room) {
  command_copy copy(room);
  while (!command.empty()) {
    const std::string_view word = command.substr(0, command.find('\0'));
    copy.add_word(word);
    command.remove_prefix(std::min(word.size() + 1, command.size()));
  }
  return copy.text();
}

} // namespace tscope::eventlog
