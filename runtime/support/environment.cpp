#include "support/environment.hpp"

#include "support/warn.hpp"
#include "text/typed_values.hpp"

#include <atomic>
#include <cstdlib>

namespace tscope {

std::string_view variable(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr && !eventlog::is_blank(value) ? value : "";
}

void reject_variable(const char* name, std::string_view expected) {
  warn("ignoring ", name, "=", variable(name).substr(0, 200), ": expected ", expected);
}

std::optional<std::string_view> choice_variable(const char* name,
                                                std::initializer_list<std::string_view> choices) {
  const std::string_view value = variable(name);
  if (value.empty()) return std::nullopt;
  warning_text expected;
  for (const std::string_view& choice : choices) {
    if (eventlog::is_word(value, choice)) return choice;
    if (&choice != choices.begin()) expected << (&choice + 1 == choices.end() ? " or " : ", ");
    expected << choice;
  }
  reject_variable(name, expected.view());
  return std::nullopt;
}

std::optional<std::uint64_t> count_variable(const char* name, std::uint64_t least,
                                            std::uint64_t most) {
  const std::string_view value = variable(name);
  if (value.empty()) return std::nullopt;
  const std::optional<std::uint64_t> count = eventlog::parse_number(value);
  if (count && *count >= least && *count <= most) return count;
  warning_text expected;
  reject_variable(name, (expected << "a whole number from " << least << " to " << most).view());
  return std::nullopt;
}

std::optional<bool> pin_variable() {
  static constinit std::atomic<bool> rejected{false};
  if (rejected) return std::nullopt;
  const auto choice = choice_variable("TSCOPE_PIN", {"on", "off"});
  if (choice) return *choice == "on";
  rejected = !variable("TSCOPE_PIN").empty();
  return std::nullopt;
}

} // namespace tscope
