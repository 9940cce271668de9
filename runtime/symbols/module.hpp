// What a program's or library's file says of its code. Addresses are the file's own.
#pragma once

#include "symbols/debug_info.hpp"
#include "symbols/go_table.hpp"
#include "symbols/symbol_table.hpp"
#include "symbols/variables.hpp"

#include <map>
#include <memory>
#include <optional>

#include <elfutils/libdwfl.h>

namespace tscope::symbols {

class module {
public:
  /// It copies the descriptor. The path is where separate debug files are looked for. A file that
  /// cannot be read gives a module that knows nothing.
  module(int descriptor, const std::string& path);

  /// The file's name without its folder.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// Innermost first. Empty if the address is in no known function.
  std::vector<source_frame> frames_at(std::uint64_t address);

  [[nodiscard]] bool is_elf() const { return !segments_.empty(); }
  bool has_symbol(std::string_view name);
  [[nodiscard]] bool has_go_table() const { return go_.has_value(); }
  /// For Go's code, which may have no other unwind tables.
  [[nodiscard]] std::optional<std::uint64_t> frame_size_at(std::uint64_t address) const {
    return go_ ? go_->frame_size_at(address) : std::nullopt;
  }

  /// The address of the byte at this offset in the file.
  [[nodiscard]] std::optional<std::uint64_t> address_of(std::uint64_t offset) const;

  /// From that address to the end of the file.
  [[nodiscard]] std::span<const std::uint8_t> bytes_at(std::uint64_t address) const;
  /// Whether the address is in one of its segments, as its global variables are.
  [[nodiscard]] bool holds(std::uint64_t address) const;

  /// The global variable there, with its field or element if the unit of `user`'s code declares it.
  /// Empty if it has no symbol.
  std::string variable_at(std::uint64_t address, module& user, std::uint64_t code);
  data_name name_by_locals(live_frame frame, std::uint64_t data);

  /// How to find the caller's registers from there, or null. It lasts until the next call.
  Dwarf_Frame* unwind_rules_at(std::uint64_t address);

private:
  void load_names();
  std::vector<Dwarf_Die> scopes_at(std::uint64_t address);

  std::string name_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> session_{nullptr, &dwfl_end};
  Dwfl_Module* module_ = nullptr;
  std::optional<symbol_table> symbols_;
  std::optional<go_table> go_;
  debug_info debug_;
  Dwarf_Addr debug_bias_ = 0;
  std::vector<GElf_Phdr> segments_;
  std::span<const std::uint8_t> image_;
  std::unordered_map<std::uint64_t, std::string> variables_;
  std::unordered_map<std::uint64_t, std::unique_ptr<Dwarf_Frame, decltype(&std::free)>> rules_;
};

std::optional<GElf_Shdr> section_named(Elf* file, std::string_view name);

/// Reads each file once, and tells apart those that have had one name in turn.
class module_cache {
public:
  module& at(int descriptor, const std::string& path);

private:
  /// By path, inode and time of writing.
  std::map<std::tuple<std::string, std::uint64_t, std::int64_t, std::int64_t>, module> modules_;
};

} // namespace tscope::symbols
