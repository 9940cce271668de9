#include "common/man_page.hpp"

#include <cctype>
#include <stdexcept>

namespace tscope::tools {
namespace {

/// Text that roff prints as it is.
std::string roff(std::string_view text) {
  std::string escaped;
  for (const char letter : text) {
    if (letter == '-')
      escaped += "\\-";
    else if (letter == '\\')
      escaped += "\\e";
    else if (letter == '\'')
      escaped += "\\(aq";
    else
      escaped += letter;
  }
  return escaped;
}

std::string with_value(std::string_view name, const command_description::parameter& each) {
  return roff(name) + (each.value_name.empty() ? "" : " " + roff(each.value_name));
}

std::string synopsis_of(const command_description& command) {
  std::string line = "[OPTIONS]";
  for (const auto& each : command.parameters)
    if (each.is_required)
      line += " " + with_value(each.names.substr(0, each.names.find(',')), each) +
              (each.is_repeated ? "..." : "");
    else if (!each.names.starts_with('-'))
      line += " [" + roff(each.names) + "]";
  return ".SH SYNOPSIS\n.B " + roff(command.name) + "\n" + line + "\n";
}

std::string options_of(const command_description& command) {
  std::string text = ".SH OPTIONS\n";
  for (const auto& each : command.parameters)
    text += ".TP\n.B " + with_value(each.names, each) + "\n" + roff(each.help) + ".\n";
  return text + ".SH EXAMPLES\n.nf\n" + roff(command.examples) + "\n.fi\n";
}

} // namespace

std::string man_page(const command_description& command, std::string prose) {
  constexpr std::string_view placeholder = "@OPTIONS@\n";
  const std::size_t place = prose.find(placeholder);
  if (place == std::string::npos) throw std::runtime_error("the page has no line for its options");
  prose.replace(place, placeholder.size(), options_of(command));

  std::string title = command.name;
  for (char& letter : title) letter = static_cast<char>(std::toupper(letter));
  return ".TH " + roff(title) + " 1 \"\" tscope\n.SH NAME\n" + roff(command.name) + " \\- " +
         roff(command.summary) + "\n" + synopsis_of(command) + prose;
}

} // namespace tscope::tools
