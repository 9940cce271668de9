#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct Dwfl_Module; // NOLINT(readability-identifier-naming)

namespace tscope::symbols {

/// A module's functions and variables, by the addresses in its file.
class symbol_table {
public:
  symbol_table() = default;
  explicit symbol_table(Dwfl_Module* module);

  /// Empty unless the address is within a function's stated size, so that code whose symbol was
  /// stripped is never charged to the function before it.
  [[nodiscard]] std::string function_at(std::uint64_t address) const;

  [[nodiscard]] bool has(std::string_view name) const;

  struct symbol {
    std::uint64_t start;
    std::uint64_t size;
    std::string_view name;
  };

  /// Null if there is none.
  [[nodiscard]] const symbol* variable_at(std::uint64_t address) const {
    return find(variables_, address);
  }

private:
  static const symbol* find(const std::vector<symbol>& sorted, std::uint64_t address);

  std::vector<symbol> functions_;
  std::vector<symbol> variables_;
};

/// A symbol as the source has it: demangled, and without return type, parameters, version or the
/// compiler's suffix for a copy.
std::string readable_name(std::string_view symbol);

} // namespace tscope::symbols
