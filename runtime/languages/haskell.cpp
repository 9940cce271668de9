// GHC's runtime, and the names that GHC gives its code.
#include "languages/language.hpp"
#include "text/name_parts.hpp"

#include <algorithm>

namespace tscope::languages {
namespace {

using eventlog::starts_with_any;
using eventlog::stop_detail;

/// Undoes GHC's z-encoding, in which a letter after "z" or "Z" stands for a sign.
std::string z_decoded(std::string_view name) {
  constexpr std::string_view after_small = "zabcdeghilmnpqrstuv";
  constexpr std::string_view small_signs = "z&|^$=>#.<-!+'\\/*_%";
  constexpr std::string_view after_capital = "ZLRMNC";
  constexpr std::string_view capital_signs = "Z()[]:";
  std::string plain;
  for (std::size_t at = 0; at < name.size(); ++at) {
    const bool is_small = name[at] == 'z';
    const std::size_t found = (is_small || name[at] == 'Z') && at + 1 < name.size()
                                  ? (is_small ? after_small : after_capital).find(name[at + 1])
                                  : std::string_view::npos;
    if (found == std::string_view::npos) {
      plain += name[at];
      continue;
    }
    plain += (is_small ? small_signs : capital_signs)[found];
    ++at;
  }
  return plain;
}

/// Haskell's own code is PACKAGE_MODULE_NAME_info, with no package for the program's.
role describe_haskell(source_frame& frame) {
  const std::string& symbol = frame.function;
  if (starts_with_any(symbol, {"GarbageCollect", "gcWorkerThread", "scheduleDoGC", "evacuate",
                               "scavenge", "nonmoving"}))
    return role::collector;
  if (symbol.starts_with("stg_") || !(symbol.ends_with("_info") || symbol.ends_with("_slow"))) {
    const bool is_of_runtime = starts_with_any(
        symbol, {"stg_", "Stg", "rts", "hs_", "schedule", "yieldCapability", "waitCondition",
                 "waitFor", "workerStart", "allocate", "threadPaused", "sendMessage"});
    return is_of_runtime ? role::machinery : role::program;
  }
  std::string_view name = std::string_view(symbol).substr(0, symbol.rfind('_'));
  const bool has_package = std::islower(name.front()) != 0 && std::ranges::count(name, '_') >= 2;
  const bool is_of_compiler = starts_with_any(name, {"base_", "ghczm", "containerszm"});
  if (has_package) name.remove_prefix(name.find('_') + 1);
  const std::size_t dot = name.find('_');
  if (dot == std::string_view::npos) return role::program;
  std::string own = z_decoded(name.substr(dot + 1, name.find('_', dot + 1) - dot - 1));
  // A worker or a specialisation goes by the function that it was made from.
  while (starts_with_any(own, {"$w", "$s"}) && own.size() > 2) own.erase(0, 2);
  frame.function = z_decoded(name.substr(0, dot)) + "." + own;
  return is_of_compiler ? role::library : role::program;
}

constexpr auto haskell_waits = std::to_array<wait_rule>({{"yieldCapability", stop_detail::idle}});

} // namespace

constexpr language haskell{.has_code_in =
                               [](symbols::module& code) {
                                 return code.name().starts_with("libHS") ||
                                        code.has_symbol("hs_init_ghc");
                               },
                           .describe = describe_haskell,
                           .waits = haskell_waits};

} // namespace tscope::languages
