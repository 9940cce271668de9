// The schema's traits, by an event's kind.
#pragma once

#include "format/schema.hpp"

#include <utility>

namespace tscope::eventlog {

/// One more than the highest id in the schema.
inline constexpr std::size_t kind_count = [] {
  std::size_t count = 0;
  for (const auto table : schema::all)
    for (const event_type& type : table) count = std::max(count, type.id() + std::size_t{1});
  return count;
}();

/// For a table of `kind_count + 1` entries, whose last stands for all unknown events.
constexpr std::size_t index_of_kind(std::uint16_t kind) {
  return std::min<std::size_t>(kind, kind_count);
}

inline constexpr auto traits_by_kind = [] {
  struct entry {
    traits value = role::unknown;
  };
  std::array<entry, kind_count + 1> by_kind{};
  for (const auto table : schema::all)
    for (const event_type& type : table) by_kind[type.id()].value = type.its_traits();
  return by_kind;
}();

constexpr traits traits_of(std::uint16_t kind) {
  return traits_by_kind[index_of_kind(kind)].value;
}

/// Whether its first field is the context that it is about.
constexpr bool names_a_context(std::uint16_t kind) {
  return traits_of(kind).is(role::context) || kind == id_of("context_run") ||
         kind == id_of("context_stop");
}

} // namespace tscope::eventlog
