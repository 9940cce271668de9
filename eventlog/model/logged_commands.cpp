#include "model/logged_commands.hpp"

#include "text/escape.hpp"
#include "text/secrets.hpp"
#include "text/typed_values.hpp"

#include <ranges>

namespace tscope::eventlog {

void logged_commands::add(const event& each) {
  switch (each.kind) {
  case id_of("arguments"):
    if (first_.empty()) first_ = value_of<"arguments", "arguments">(each).bytes;
    break;
  case id_of("process_tree"): has_commands_ = true; break;
  case id_of("format_version"):
    has_raw_labels_ = has_raw_labels_ || get<"format_version", "version">(each) < 3;
    break;
  case id_of("setting"):
    keeps_all_ = keeps_all_ || value_of<"setting", "variable">(each).bytes == "TSCOPE_ARGUMENTS";
    break;
  default: break;
  }
}

std::string logged_commands::shown(std::string_view words) const {
  const char* const asked = std::getenv("TSCOPE_ARGUMENTS");
  const bool shows_all = keeps_all_ || (asked != nullptr && is_word(asked, "all"));
  std::string room(2 * words.size() + 1, '\0');
  if (!shows_all) words = without_secrets(words, room);
  return std::string(words.substr(0, words.find_last_not_of('\0') + 1));
}

std::string logged_commands::program() const {
  std::string words = shown(first_);
  std::ranges::replace(words, '\0', ' ');
  return words;
}

std::string logged_commands::for_shell() const {
  const std::string words = shown(first_);
  std::string command;
  for (const auto word : std::views::split(words, '\0'))
    command += (command.empty() ? "" : " ") + shell_word({word.begin(), word.end()});
  return command;
}

std::string logged_commands::label(std::string_view logged) const {
  if (!has_commands_ || !has_raw_labels_) return std::string(logged);
  // Such as " [fork]".
  const std::size_t role = logged.ends_with(']') ? logged.rfind(" [") : std::string_view::npos;
  std::string words(logged.substr(0, role));
  std::ranges::replace(words, ' ', '\0');
  words = shown(words);
  std::ranges::replace(words, '\0', ' ');
  return words.append(logged.substr(std::min(role, logged.size())));
}

} // namespace tscope::eventlog
