// What the loaded objects ask of the loader.
#pragma once

#include <string>
#include <vector>

namespace tscope::adapters {

/// A symbol that an object takes from a library.
struct imported_symbol {
  std::string object; ///< empty for the program itself
  std::string library;
  std::string name;
  std::string version;
};

/// Those that any loaded object takes, by version, from a library whose name passes.
std::vector<imported_symbol> imports_from(bool (*is_wanted)(std::string_view library));

/// Whether an object has a copy of the static library, and so a tracer other than ours.
bool has_other_tracer();

} // namespace tscope::adapters
