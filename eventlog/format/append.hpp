#pragma once

#include "format/encoder.hpp"

#include <string>

namespace tscope::eventlog {

/// Adds one event, whose texts are at most 1 KiB in all.
template <literal Name, class... Values>
void append(std::string& events, std::uint64_t time, const Values&... values) {
  std::array<char, size_of<Name> + (type_of<Name>.is_variable() ? 1024 : 0)>
      room; // NOLINT(*-member-init)
  events.append(room.data(), encode<Name>(room.data(), time, values...));
}

} // namespace tscope::eventlog
