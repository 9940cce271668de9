// The events that end what an engine has open. The engine writes them, or the flusher does for it.
#pragma once

#include "trace/shared/shared_state.hpp"

namespace tscope::trace {

inline constexpr std::size_t activity_end_size = eventlog::size_of<"context_stop", "gc_end">;
inline constexpr std::size_t engine_end_size =
    eventlog::size_of<"spark_counters", "set_leave", "set_leave", "engine_delete">;

inline bool counts_sparks(const settings& wanted) {
  return (wanted.classes & (TSCOPE_CLASS_SCHED | TSCOPE_CLASS_SPARKS)) != 0;
}

inline char* encode_activity_end(char* at, std::uint64_t time, mark state) {
  if (state.running_context() != 0)
    at = eventlog::encode<"context_stop">(at, time, state.running_context(),
                                          eventlog::stop_status::yield,
                                          eventlog::stop_detail::log_end);
  return state.has(mark::in_gc) ? eventlog::encode<"gc_end">(at, time) : at;
}

inline char* encode_engine_end(char* at, std::uint64_t time, std::uint16_t number,
                               const spark_ledger& sparks, const settings& wanted) {
  if (counts_sparks(wanted)) at = sparks.totals().encode(at, time);
  for (const std::uint32_t set : {process_set, clock_set})
    at = eventlog::encode<"set_leave">(at, time, set, number);
  return eventlog::encode<"engine_delete">(at, time, number);
}

} // namespace tscope::trace
