// Names data as the source does, such as "tallies[1].hits", by the debug information of the code
// that uses it.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include <elfutils/libdw.h>

namespace tscope::symbols {

/// What follows the name of a variable that the unit declares, for the byte at that offset. Nothing
/// if it has no such variable.
std::optional<std::string> part_of_variable(Dwarf_Die unit, std::string_view name,
                                            std::uint64_t size, std::uint64_t offset);

/// A function's call, stopped at `address`.
struct live_frame {
  std::uint64_t address = 0;
  /// By DWARF's numbers.
  std::span<const std::optional<std::uint64_t>> registers;
  /// The canonical frame address.
  std::optional<std::uint64_t> base;
  std::function<std::optional<std::uint64_t>(std::uint64_t)> word_at;
};

struct data_name {
  std::string text;
  /// Of the object that it is in. A larger one tells more.
  std::uint64_t size = 0;
};

/// By a local variable that holds the data or points to it. It has size 0 if none does.
data_name name_by_locals(std::span<const Dwarf_Die> scopes, const live_frame& frame,
                         std::uint64_t data);

} // namespace tscope::symbols
