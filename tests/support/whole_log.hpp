#pragma once

#include "format/encoder.hpp"

#include <map>
#include <string>

namespace tscope::testing {

/// With tscope's header, and one block for each engine's events.
inline std::string
whole_log(const std::map<std::uint16_t, std::string>& by_engine, std::uint64_t end,
          std::span<const eventlog::declaration> declared = eventlog::own_declarations()) {
  std::string all(eventlog::header_size(declared), '\0');
  eventlog::encode_header(all.data(), declared);
  for (const auto& [engine, events] : by_engine) {
    std::array<char, eventlog::block_marker_size> marker{};
    eventlog::encode_block_marker(marker.data(), engine, 0, end, events.size());
    all.append(marker.data(), marker.size()).append(events);
  }
  return all.append(eventlog::end_marker);
}

} // namespace tscope::testing
