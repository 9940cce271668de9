// What the validator, the metrics and the rewriters all need to know of events.
#pragma once

#include "reader/event.hpp"

namespace tscope::eventlog {

/// Every event about a context has its number first.
inline std::uint32_t context_in(const event& each) {
  return get<"context_run", "context">(each);
}

/// Every event about a conjunction, future or gate has its id first.
inline std::uint64_t id_in(const event& each) {
  return get<"future_set", "future">(each);
}

/// A table stops growing here, which keeps memory bounded. What it then lacks is not held against
/// the log.
inline constexpr std::size_t max_tracked = 150'000;

/// The fields of `spark_counters` that never go down: all but the last.
using spark_totals = std::array<std::uint64_t, 6>;
spark_totals totals_in(const event& counters);

constexpr std::uint64_t spark_key(std::uint16_t creator, std::uint32_t number) {
  return std::uint64_t{creator} << 32U | number;
}

/// Whether ThreadScope and the validators can make no sense of this event outside an engine's
/// block.
bool needs_engine(std::uint16_t kind);

/// Whether ghc-events reads all that follows the event's numbers as UTF-8.
bool has_strict_text(std::uint16_t kind);

/// The microsecond that ThreadScope gives an event.
constexpr std::uint64_t microsecond_of(std::uint64_t time) {
  return (time + 999) / 1000;
}

} // namespace tscope::eventlog
