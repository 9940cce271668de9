#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include <elfutils/libdw.h>

namespace tscope::symbols {

/// A place in a function. With no debug information it has no file and no line.
struct source_frame {
  std::string function;
  std::string file;
  std::uint32_t line = 0;
};

/// A module's DWARF. libdw's own look-up by address needs a section that Clang does not write.
class debug_info {
public:
  debug_info() = default;
  explicit debug_info(Dwarf* dwarf);

  /// Innermost first: the functions inlined at the address, and then the one that holds it.
  std::vector<source_frame> frames_at(std::uint64_t address);

  /// Outermost first: the unit, the function, and the blocks and inlined functions inside it.
  std::vector<Dwarf_Die> scopes_at(std::uint64_t address);

private:
  struct range {
    std::uint64_t start;
    std::uint64_t end;
    Dwarf_Die entry;
  };

  static void add_ranges(std::vector<range>& to, Dwarf_Die entry);
  static const range* find(const std::vector<range>& sorted, std::uint64_t address);
  const std::vector<range>& functions_of(Dwarf_Die unit);
  void index_children(Dwarf_Die parent, std::vector<range>& functions, unsigned depth);
  std::string qualified_name(Dwarf_Die entry, unsigned depth = 0);

  std::vector<range> units_;
  /// By the addresses of entries, for the units that have been needed.
  std::unordered_map<const void*, std::vector<range>> functions_;
  std::unordered_map<const void*, Dwarf_Die> owners_;
};

} // namespace tscope::symbols
