// A short name for a command, which tells it from the others of a build.
#pragma once

#include "kernel/words.hpp"
#include "text/file_name.hpp"
#include "text/secrets.hpp"
#include "trace/shared/shared_state.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tscope::recorder {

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
inline std::string_view subject_of(std::span<const std::string_view> words) {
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
inline std::string name_of_words(std::span<const std::string_view> words) {
  constexpr std::size_t short_enough = 32;
  if (words.empty()) return "";
  // A program that rewrites its arguments makes one word of them.
  const std::string_view first = words.front();
  std::string brief(first.substr(first.substr(0, first.find(' ')).rfind('/') + 1));
  std::string whole = brief;
  for (const std::string_view each : words.subspan(1)) (whole += ' ') += each;
  const bool has_scratch_file = std::ranges::any_of(words, [](std::string_view each) {
    return each.starts_with('/') && !each.starts_with("/dev/") && is_scratch_file(each);
  });
  if (whole.size() <= short_enough && !has_scratch_file) return whole;
  // Such as the "pack-objects" of git.
  const std::string_view second = words.size() > 1 ? words[1] : "";
  const bool has_verb = !second.empty() && !second.starts_with('-') &&
                        second.find_first_of("./= ") == std::string_view::npos;
  const std::string_view subject = subject_of(words.subspan(has_verb ? 1 : 0));
  if (!has_verb && subject.empty()) return whole;
  for (const std::string_view each :
       {has_verb ? second : "", subject.size() <= short_enough ? subject : file_name_of(subject)}) {
    if (!each.empty()) (brief += ' ') += each;
  }
  return brief;
}

/// For words that each end with a NUL. It has only what a log may keep of them.
inline std::string command_name(std::string_view command) {
  constexpr std::size_t longest = 60;
  std::string kept(2 * command.size() + 1, '\0');
  const bool keeps_all = trace::tracer.wanted.keeps_all_arguments;
  std::vector<std::string_view> words;
  for (std::string_view rest = keeps_all ? command : eventlog::without_secrets(command, kept);
       !rest.empty();)
    if (const std::string_view word = kernel::take_word(rest, '\0'); !word.empty())
      words.push_back(word);
  std::string name = name_of_words(words).substr(0, longest);
  std::ranges::replace(name, '\n', ' ');
  return name;
}

} // namespace tscope::recorder
