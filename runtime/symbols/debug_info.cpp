#include "symbols/debug_info.hpp"

#include "symbols/symbol_table.hpp"
#include "text/file_name.hpp"

#include <algorithm>
#include <optional>
#include <ranges>

#include <dwarf.h>

namespace tscope::symbols {
namespace {

/// Damaged DWARF could refer to itself.
constexpr unsigned max_depth = 200;

std::optional<Dwarf_Die> referred_to(Dwarf_Die entry, unsigned attribute_name) {
  Dwarf_Attribute attribute;
  Dwarf_Die target;
  if (dwarf_formref_die(dwarf_attr(&entry, attribute_name, &attribute), &target) == nullptr)
    return std::nullopt;
  return target;
}

std::uint32_t number_in(Dwarf_Die entry, unsigned attribute_name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(&entry, attribute_name, &attribute), &number);
  return static_cast<std::uint32_t>(number);
}

/// The entry that stands where the function was declared.
Dwarf_Die declaration_of(Dwarf_Die entry) {
  for (unsigned step = 0; step < max_depth; ++step) {
    auto next = referred_to(entry, DW_AT_abstract_origin);
    if (!next) next = referred_to(entry, DW_AT_specification);
    if (!next) break;
    entry = *next;
  }
  return entry;
}

std::optional<Dwarf_Die> inner_scope_with(Dwarf_Die scope, std::uint64_t address) {
  Dwarf_Die child;
  for (int status = dwarf_child(&scope, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
        dwarf_haspc(&child, address) == 1)
      return child;
  }
  return std::nullopt;
}

std::string text_of(const char* letters) {
  return letters != nullptr ? letters : "";
}

std::string file_in(Dwarf_Die unit, Dwarf_Word number) {
  Dwarf_Files* files = nullptr;
  if (dwarf_getsrcfiles(&unit, &files, nullptr) != 0) return "";
  return text_of(dwarf_filesrc(files, number, nullptr, nullptr));
}

/// Not by dwarf_decl_file, which aborts on split DWARF in libdw 0.188.
std::string declaring_file(Dwarf_Die function) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  Dwarf_Die unit;
  if (dwarf_formudata(dwarf_attr_integrate(&function, DW_AT_decl_file, &attribute), &number) != 0 ||
      number == 0 ||
      dwarf_cu_info(attribute.cu, nullptr, nullptr, &unit, nullptr, nullptr, nullptr, nullptr) != 0)
    return "";
  return file_in(unit, number);
}

/// Several rows may share a function's first address, and the first of them is its own.
Dwarf_Line* first_row_at(Dwarf_Die unit, std::uint64_t address) {
  Dwarf_Lines* rows = nullptr;
  std::size_t count = 0;
  if (dwarf_getsrclines(&unit, &rows, &count) != 0) return nullptr;
  const auto is_before = [&](std::size_t index) {
    Dwarf_Addr at = 0;
    bool ends_sequence = false;
    dwarf_lineaddr(dwarf_onesrcline(rows, index), &at);
    dwarf_lineendsequence(dwarf_onesrcline(rows, index), &ends_sequence);
    return at < address || (at == address && ends_sequence);
  };
  const auto indices = std::views::iota(std::size_t{0}, count);
  const auto first = std::ranges::partition_point(indices, is_before);
  return first != indices.end() ? dwarf_onesrcline(rows, *first) : nullptr;
}

/// With -gsplit-dwarf, the binary keeps only a unit's ranges and lines, and a .dwo file has the
/// rest.
Dwarf_Die with_functions(Dwarf_Die unit) {
  std::uint8_t type = 0;
  Dwarf_Die split{};
  dwarf_cu_info(unit.cu, nullptr, &type, nullptr, &split, nullptr, nullptr, nullptr);
  return type == DW_UT_skeleton && split.addr != nullptr ? split : unit;
}

bool starts_at(Dwarf_Die function, std::uint64_t address) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  return dwarf_ranges(&function, 0, &base, &start, &end) > 0 && start == address;
}

/// Compilers leave stray lines of other files in a function, which would split it in two.
void keep_within(Dwarf_Die function, source_frame& frame) {
  const std::string own_file = declaring_file(function);
  int line = 0;
  if (own_file.empty() || (file_name_of(own_file) == file_name_of(frame.file) && frame.line != 0) ||
      dwarf_decl_line(&function, &line) != 0)
    return;
  frame.file = own_file;
  frame.line = static_cast<std::uint32_t>(line);
}

} // namespace

debug_info::debug_info(Dwarf* dwarf) {
  Dwarf_Die unit;
  for (Dwarf_CU* each = nullptr;
       dwarf_get_units(dwarf, each, &each, nullptr, nullptr, &unit, nullptr) == 0;)
    add_ranges(units_, unit);
  std::ranges::stable_sort(units_, {}, &range::start);
}

void debug_info::add_ranges(std::vector<range>& to, Dwarf_Die entry) {
  Dwarf_Addr base = 0;
  Dwarf_Addr start = 0;
  Dwarf_Addr end = 0;
  // The linker leaves the copies of a function that it discarded at address 0.
  for (std::ptrdiff_t next = 0; (next = dwarf_ranges(&entry, next, &base, &start, &end)) > 0;)
    if (start > 1 && start < end) to.push_back({start, end, entry});
}

const debug_info::range* debug_info::find(const std::vector<range>& sorted, std::uint64_t address) {
  const auto after = std::ranges::upper_bound(sorted, address, {}, &range::start);
  return after != sorted.begin() && address < after[-1].end ? &after[-1] : nullptr;
}

const std::vector<debug_info::range>& debug_info::functions_of(Dwarf_Die unit) {
  const auto [found, is_new] = functions_.try_emplace(unit.addr);
  if (is_new) {
    index_children(unit, found->second, 0);
    std::ranges::stable_sort(found->second, {}, &range::start);
  }
  return found->second;
}

void debug_info::index_children(Dwarf_Die parent, std::vector<range>& functions, unsigned depth) {
  Dwarf_Die child;
  if (depth == max_depth) return;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    switch (dwarf_tag(&child)) {
    case DW_TAG_subprogram: add_ranges(functions, child); [[fallthrough]];
    case DW_TAG_namespace:
    case DW_TAG_module:
    case DW_TAG_class_type:
    case DW_TAG_structure_type:
    case DW_TAG_union_type:
    case DW_TAG_lexical_block:
      if (depth != 0) owners_.emplace(child.addr, parent);
      index_children(child, functions, depth + 1);
      break;
    default: break;
    }
  }
}

std::string debug_info::qualified_name(Dwarf_Die entry, unsigned depth) {
  entry = declaration_of(entry);
  Dwarf_Die unit;
  if (dwarf_diecu(&entry, &unit, nullptr, nullptr) != nullptr) functions_of(unit);
  const auto owner = owners_.find(entry.addr);
  std::string name = text_of(dwarf_diename(&entry));
  // GCC's outlined regions are inside their function, and already named for it.
  if (name.find("._omp_fn.") != std::string::npos) return readable_name(name);
  if (owner == owners_.end() || depth == max_depth) {
    // -g1 leaves out namespaces and classes, but not these.
    Dwarf_Attribute attribute;
    const std::string symbol =
        text_of(dwarf_formstring(dwarf_attr(&entry, DW_AT_linkage_name, &attribute)));
    return symbol.starts_with("_Z") || symbol.starts_with("_R") ? readable_name(symbol) : name;
  }

  Dwarf_Die around = owner->second;
  if (name.starts_with("operator()") && text_of(dwarf_diename(&around)).empty()) {
    const std::uint32_t line =
        std::max(number_in(entry, DW_AT_decl_line), number_in(around, DW_AT_decl_line));
    name = line != 0 ? "{lambda:" + std::to_string(line) + "}" : "{lambda}";
  }
  const std::string outer = qualified_name(around, depth + 1);
  return outer.empty() || name.empty() ? outer + name : outer + "::" + name;
}

std::vector<Dwarf_Die> debug_info::scopes_at(std::uint64_t address) {
  const range* in_unit = find(units_, address);
  if (in_unit == nullptr) return {};
  std::vector<Dwarf_Die> scopes{with_functions(in_unit->entry)};
  const range* function = find(functions_of(scopes.front()), address);
  for (auto scope = function != nullptr ? std::optional(function->entry) : std::nullopt;
       scope && scopes.size() < max_depth; scope = inner_scope_with(*scope, address))
    scopes.push_back(*scope);
  return scopes;
}

std::vector<source_frame> debug_info::frames_at(std::uint64_t address) {
  const range* in_unit = find(units_, address);
  if (in_unit == nullptr) return {};
  Dwarf_Die unit = in_unit->entry;
  const Dwarf_Die whole_unit = with_functions(unit);
  const range* function = find(functions_of(whole_unit), address);

  std::vector<source_frame> frames(1);
  auto innermost = function != nullptr ? std::optional(function->entry) : std::nullopt;
  if (innermost) frames.back().function = qualified_name(*innermost);
  const bool is_entry = innermost && starts_at(*innermost, address);
  for (auto scope = innermost && !is_entry ? inner_scope_with(*innermost, address) : std::nullopt;
       scope; scope = inner_scope_with(*scope, address)) {
    if (dwarf_tag(&*scope) != DW_TAG_inlined_subroutine) continue;
    frames.back().file = file_in(whole_unit, number_in(*scope, DW_AT_call_file));
    frames.back().line = number_in(*scope, DW_AT_call_line);
    frames.push_back({qualified_name(*scope), "", 0});
    innermost = scope;
  }
  if (Dwarf_Line* row = is_entry ? first_row_at(unit, address) : dwarf_getsrc_die(&unit, address)) {
    int line = 0;
    dwarf_lineno(row, &line);
    frames.back().file = text_of(dwarf_linesrc(row, nullptr, nullptr));
    frames.back().line = static_cast<std::uint32_t>(line);
  }
  if (innermost) keep_within(*innermost, frames.back());
  std::ranges::reverse(frames);
  return frames;
}

} // namespace tscope::symbols
