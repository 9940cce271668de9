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

std::string without_signature(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)::";
  std::string plain(name);
  for (std::size_t at = plain.find(anonymous); at != std::string::npos; at = plain.find(anonymous))
    plain.erase(at, anonymous.size());
  // The parameters are the last brackets, unless a lambda or a local class follows them.
  if (const std::size_t open = plain.rfind('(');
      open != std::string::npos && open != 0 &&
      plain.find("::", plain.rfind(')')) == std::string::npos && !plain.ends_with("operator()"))
    plain.erase(open);
  for (const std::string_view clone : {" [clone ", ".constprop", ".isra", ".part.", ".cold"})
    plain.erase(std::min(plain.find(clone), plain.size()));
  constexpr std::size_t size_of_rusts_hash = 19;
  if (plain.size() > size_of_rusts_hash &&
      plain.substr(plain.size() - size_of_rusts_hash).starts_with("::h") &&
      plain.find_first_not_of("0123456789abcdef", plain.size() - size_of_rusts_hash + 3) ==
          std::string::npos)
    plain.erase(plain.size() - size_of_rusts_hash);
  plain.erase(plain.find_last_not_of(' ') + 1);
  if (plain.find_first_of("(<") == std::string::npos && plain.find("operator") == std::string::npos)
    plain.erase(0, plain.rfind(' ') + 1);
  return plain;
}

bool ends_with_name(std::string_view whole, std::string_view name) {
  if (name.empty() || !whole.ends_with(name)) return false;
  whole.remove_suffix(name.size());
  return whole.empty() || whole.ends_with("::") || whole.ends_with('.') || whole.ends_with('/');
}

} // namespace tscope::eventlog
