#include "symbols/variables.hpp"

#include "text/function_name.hpp"

#include <dwarf.h>

#include <vector>

namespace tscope::symbols {
namespace {

/// Damaged DWARF could refer to itself.
constexpr unsigned deepest_type = 32;

std::vector<Dwarf_Die> children_of(Dwarf_Die parent) {
  std::vector<Dwarf_Die> all;
  Dwarf_Die child;
  for (int status = dwarf_child(&parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child))
    all.push_back(child);
  return all;
}

std::string name_of(Dwarf_Die entry) {
  const char* const name = dwarf_diename(&entry);
  return name != nullptr ? name : "";
}

std::optional<std::uint64_t> constant_of(Dwarf_Die entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  if (dwarf_formudata(dwarf_attr(&entry, name, &attribute), &number) != 0) return std::nullopt;
  return number;
}

/// Without typedefs and qualifiers.
std::optional<Dwarf_Die> type_of(Dwarf_Die entry) {
  Dwarf_Attribute attribute;
  Dwarf_Die type;
  if (dwarf_formref_die(dwarf_attr_integrate(&entry, DW_AT_type, &attribute), &type) == nullptr ||
      dwarf_peel_type(&type, &type) != 0)
    return std::nullopt;
  return type;
}

std::uint64_t size_of(std::optional<Dwarf_Die> type) {
  Dwarf_Word size = 0;
  return type && dwarf_aggregate_size(&*type, &size) == 0 ? size : 0;
}

/// The standard library's own names say nothing to its users.
bool is_reserved(std::string_view name) {
  return name.starts_with("__") ||
         (name.size() > 1 && name[0] == '_' && std::isupper(name[1]) != 0);
}

std::string path_in(Dwarf_Die type, std::uint64_t offset, unsigned depth = 0);

std::string path_in_array(Dwarf_Die array, std::uint64_t offset, unsigned depth) {
  std::string path;
  std::uint64_t size = size_of(array);
  for (const Dwarf_Die& range : children_of(array)) {
    size /= std::max<std::uint64_t>(
        constant_of(range, DW_AT_count)
            .value_or(constant_of(range, DW_AT_upper_bound).value_or(0) + 1),
        1);
    if (size == 0) return path;
    path += "[" + std::to_string(offset / size) + "]";
    offset %= size;
  }
  const auto element = type_of(array);
  return element ? path + path_in(*element, offset, depth + 1) : path;
}

std::string path_in(Dwarf_Die type, std::uint64_t offset, unsigned depth) {
  if (depth == deepest_type) return "";
  if (dwarf_tag(&type) == DW_TAG_array_type) return path_in_array(type, offset, depth);
  for (const Dwarf_Die& member : children_of(type)) {
    const auto start = constant_of(member, DW_AT_data_member_location);
    const auto its_type = start ? type_of(member) : std::nullopt;
    // An empty base has one byte, which it shares with the first member.
    if (!start || !its_type || offset - *start >= size_of(its_type) ||
        (name_of(member).empty() && size_of(its_type) == 1))
      continue;
    const std::string name = name_of(member);
    return (name.empty() || is_reserved(name) ? "" : "." + name) +
           path_in(*its_type, offset - *start, depth + 1);
  }
  return "";
}

std::optional<Dwarf_Die> find_variable(Dwarf_Die scope, std::string_view name, std::uint64_t size,
                                       unsigned depth) {
  if (depth == deepest_type) return std::nullopt;
  for (Dwarf_Die& each : children_of(scope)) {
    if (dwarf_tag(&each) == DW_TAG_variable && name_of(each) == name &&
        size_of(type_of(each)) == size)
      return type_of(each);
    if (const auto found = find_variable(each, name, size, depth + 1)) return found;
  }
  return std::nullopt;
}

/// Where a variable is: in a register, or at an address.
struct location {
  std::uint64_t number;
  bool is_in_memory;
};

/// Only for the expressions of one operation, which most are.
std::optional<location> locate(Dwarf_Die entry, unsigned name, const live_frame& frame,
                               std::optional<std::uint64_t> frame_base) {
  Dwarf_Attribute attribute;
  Dwarf_Op* operation = nullptr;
  std::size_t count = 0;
  if (dwarf_getlocation_addr(dwarf_attr(&entry, name, &attribute), frame.address, &operation,
                             &count, 1) != 1 ||
      count != 1)
    return std::nullopt;
  const unsigned code = operation->atom;
  const bool is_register = code >= DW_OP_reg0 && code <= DW_OP_reg31;
  std::optional<std::uint64_t> base;
  if (code == DW_OP_call_frame_cfa) base = frame.base;
  if (code == DW_OP_fbreg) base = frame_base;
  if (const unsigned number = code - (is_register ? DW_OP_reg0 : DW_OP_breg0);
      number < std::min<std::size_t>(frame.registers.size(), 32))
    base = frame.registers[number];
  if (!base) return std::nullopt;
  return location{is_register || code == DW_OP_call_frame_cfa ? *base : *base + operation->number,
                  !is_register};
}

data_name name_by(Dwarf_Die variable, location at, const live_frame& frame, std::uint64_t data) {
  auto type = type_of(variable);
  if (!type) return {};
  if (const std::uint64_t size = size_of(type); at.is_in_memory && data - at.number < size)
    return {name_of(variable) + path_in(*type, data - at.number), size};
  const int tag = dwarf_tag(&*type);
  const auto target =
      tag == DW_TAG_pointer_type || tag == DW_TAG_reference_type ? type_of(*type) : std::nullopt;
  const auto start = at.is_in_memory ? frame.word_at(at.number) : std::optional(at.number);
  if (!target || !start || data - *start >= size_of(target)) return {};
  // Each thread may have another name for the object, but they agree on its type.
  const std::string path = path_in(*target, data - *start);
  const std::string owner = eventlog::without_template_arguments(name_of(*target));
  if (path.starts_with('.'))
    return {(owner.empty() ? name_of(variable) + "->" : owner + "::") + path.substr(1),
            size_of(target)};
  const std::string name = name_of(variable);
  return name == "this" || is_reserved(name)
             ? data_name{}
             : data_name{tag == DW_TAG_pointer_type ? "*" + name : name + path, size_of(target)};
}

} // namespace

std::optional<std::string> part_of_variable(Dwarf_Die unit, std::string_view name,
                                            std::uint64_t size, std::uint64_t offset) {
  const std::optional<Dwarf_Die> type = find_variable(unit, name, size, 0);
  return type ? std::optional(path_in(*type, offset)) : std::nullopt;
}

data_name name_by_locals(std::span<const Dwarf_Die> scopes, const live_frame& frame,
                         std::uint64_t data) {
  if (scopes.size() < 2) return {};
  const auto base = locate(scopes[1], DW_AT_frame_base, frame, std::nullopt);
  data_name best;
  for (const Dwarf_Die& scope : scopes.subspan(1))
    for (const Dwarf_Die& each : children_of(scope))
      if (const auto at = locate(each, DW_AT_location, frame,
                                 base ? std::optional(base->number) : std::nullopt))
        if (data_name found = name_by(each, *at, frame, data); found.size > best.size)
          best = std::move(found);
  return best;
}

} // namespace tscope::symbols
