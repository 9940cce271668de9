#include "text/function_name.hpp"

namespace tscope::eventlog {

std::string without_template_arguments(std::string_view name) {
  // Ours, such as <tracer>, and Haskell's operators.
  if (name.starts_with('<')) return std::string(name);
  std::string plain;
  unsigned depth = 0;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (name.substr(0, at).ends_with("operator")) {
      for (const std::string_view symbol :
           {"<=>", "<<=", ">>=", "->*", "<<", ">>", "<=", ">=", "->", "<", ">"}) {
        if (!name.substr(at).starts_with(symbol)) continue;
        if (depth == 0) plain += symbol;
        at += symbol.size();
        break;
      }
      if (at == name.size()) break;
    }
    if (name[at] == '<')
      ++depth;
    else if (name[at] == '>' && depth != 0)
      --depth;
    else if (depth == 0)
      plain += name[at];
  }
  plain.erase(plain.find_last_not_of(' ') + 1);
  return depth == 0 ? plain : std::string(name);
}

} // namespace tscope::eventlog
