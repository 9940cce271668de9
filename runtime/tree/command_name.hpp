// A short name for a command, which tells it from the others of a build. Nothing here allocates.
#pragma once

#include "text/file_name.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string_view>

namespace tscope::tree {

/// Padded with zeros.
struct command_text {
  std::array<char, 60> letters{};

  [[nodiscard]] std::string_view view() const {
    return {letters.begin(), std::ranges::find(letters, '\0')};
  }

  /// What does not fit is cut off.
  void add(std::string_view text) {
    const std::size_t size = view().size();
    std::ranges::transform(text.substr(0, letters.size() - size), letters.begin() + size,
                           [](char letter) { return letter == '\n' ? ' ' : letter; });
  }
};

/// Such as /tmp/ccW2bHx9.s, by which a compiler's stages pass their results on.
inline bool is_scratch_file(std::string_view word) {
  const std::string_view name = file_name_of(word);
  return word == "-" || word.starts_with("/dev/") ||
         (word.starts_with('/') && name.starts_with("cc") && name.find('.') == 8);
}

inline bool looks_like_file(std::string_view word) {
  const std::string_view name = file_name_of(word);
  const std::size_t dot = name.rfind('.');
  const auto is_letter = [](char each) { return (each | 0x20) >= 'a' && (each | 0x20) <= 'z'; };
  return !word.starts_with('-') && word.find_first_of(" =") == std::string_view::npos &&
         dot != std::string_view::npos && dot != 0 && dot + 1 < name.size() &&
         is_letter(name[dot + 1]);
}

/// The file that it writes with -o, or else the first that it seems to read, or else a last word.
inline std::string_view subject_of(std::span<const char* const> words) {
  std::string_view input;
  for (std::size_t index = 1; index < words.size(); ++index) {
    const std::string_view before = words[index - 1];
    const std::string_view word = words[index];
    if (is_scratch_file(word)) continue;
    if (before == "-o") return word;
    const bool is_of_option = before.starts_with("-M") || before.starts_with("-i") ||
                              before.starts_with("-dump") || before == "-I" || before == "-plugin";
    if (input.empty() && !is_of_option && looks_like_file(word)) input = word;
  }
  const std::string_view last = words.size() > 1 ? words.back() : "-";
  const bool is_operand =
      !last.starts_with('-') && last.find_first_of(" /") == std::string_view::npos;
  return input.empty() && is_operand ? last : input;
}

/// The whole command if it is short, as "gzip -9". Otherwise its program and subject, as
/// "cc1 parse.c".
inline command_text command_name(std::span<const char* const> words) {
  constexpr std::size_t short_enough = 32;
  command_text whole;
  if (words.empty()) return whole;
  // A program that rewrites its arguments makes one word of them.
  const std::string_view first = words.front();
  const std::size_t folder_size = first.substr(0, first.find(' ')).rfind('/') + 1;
  whole.add(first.substr(folder_size));
  command_text brief = whole;
  for (const char* each : words.subspan(1, std::min(words.size() - 1, whole.letters.size()))) {
    whole.add(" ");
    whole.add(each);
  }
  const bool has_scratch_file = std::ranges::any_of(words, [](std::string_view each) {
    return each.starts_with('/') && !each.starts_with("/dev/") && is_scratch_file(each);
  });
  if (whole.view().size() <= short_enough && !has_scratch_file) return whole;
  // Such as the "pack-objects" of git.
  const std::string_view second = words.size() > 1 ? words[1] : "";
  const bool has_verb = !second.empty() && !second.starts_with('-') &&
                        second.find_first_of("./= ") == std::string_view::npos;
  const std::string_view subject = subject_of(words.subspan(has_verb ? 1 : 0));
  if (!has_verb && subject.empty()) return whole;
  for (const std::string_view each :
       {has_verb ? second : "", subject.size() <= short_enough ? subject : file_name_of(subject)}) {
    if (!each.empty()) brief.add(" ");
    brief.add(each);
  }
  return brief;
}

} // namespace tscope::tree
