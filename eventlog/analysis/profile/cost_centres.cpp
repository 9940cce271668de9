#include "analysis/profile/cost_centres.hpp"

#include <charconv>

namespace tscope::eventlog {
namespace {

bool is_of_library(const cost_centre& centre) {
  const auto starts_with_any = [](std::string_view text,
                                  std::initializer_list<std::string_view> starts) {
    return std::ranges::any_of(starts, [text](auto each) { return text.starts_with(each); });
  };
  return starts_with_any(centre.label, {"std::", "__gnu_cxx::", "core::", "alloc::"}) ||
         starts_with_any(centre.module, {"libc.so", "libm.so", "libpthread.so", "ld-linux",
                                         "libstdc++.so", "libc++.so", "libgcc_s.so", "[vdso]"});
}

} // namespace

void cost_centre_table::define(const event& definition) {
  constexpr std::size_t max_memory = std::size_t{32} << 20U;
  if ((memory_ += definition.size + sizeof(cost_centre)) > max_memory) return;
  cost_centre& centre = by_id_[get<"cost_centre", "id">(definition)];
  centre = {std::string(value_of<"cost_centre", "label">(definition).bytes),
            std::string(value_of<"cost_centre", "module">(definition).bytes), "", 0};
  // GHC goes on with columns, as in Main.hs:3:1-9 and Main.hs:(3,1)-(5,9).
  const std::string_view location = value_of<"cost_centre", "location">(definition).bytes;
  const std::size_t colon = location.find(':', location.rfind('/') + 1);
  if (colon == std::string_view::npos) return;
  const std::string_view rest =
      location.substr(colon + (location.substr(colon).starts_with(":(") ? 2 : 1));
  if (std::from_chars(rest.begin(), rest.end(), centre.line).ec == std::errc{})
    centre.file = location.substr(0, colon);
}

const cost_centre& cost_centre_table::at(std::uint32_t id) const {
  static const cost_centre undefined{"<unknown>", "", "", 0};
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? found->second : undefined;
}

std::string cost_centre_table::own_function_in(const event& sample) const {
  const cost_centre* chosen = nullptr;
  for_each_centre(sample, [&](std::uint32_t id) {
    if (chosen == nullptr || (is_of_library(*chosen) && !is_of_library(at(id)))) chosen = &at(id);
  });
  return chosen != nullptr ? without_template_arguments(chosen->label) : "MAIN";
}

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
