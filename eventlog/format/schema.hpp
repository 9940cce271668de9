// Every event, declared once. Headers, sizes, encoding, decoding and text all derive from here.
#pragma once

#include "event_type.hpp"

#include <stdexcept>

namespace tscope::eventlog {

/// The version of the events that are tscope's own. Logs carry it in `format_version`.
inline constexpr std::uint32_t format_version = 1;
inline constexpr std::uint16_t first_own_id = 1000;

namespace schema {
using enum field_type;

// clang-format off
/// The events that tscope writes, and declares in its header.
inline constexpr auto written = std::to_array<event_type>({
  {0, "context_create", {{"context", context}}},
  {1, "context_run", {{"context", context}}},
  {2, "context_stop", {{"context", context}, {"status", status}, {"detail", u32}}},
  {3, "context_runnable", {{"context", context}}},
  {4, "context_migrate", {{"context", context}, {"to", engine}}},
  {8, "context_wake", {{"context", context}, {"on", engine}}},
  {9, "gc_begin", {}},
  {10, "gc_end", {}},
  {11, "gc_request_sequential", {}},
  {12, "gc_request_parallel", {}},
  {15, "context_for_sparks", {{"context", context}}},
  {16, "runtime_message", {{"text", text}}},
  {18, "block", {{"size", u32}, {"end_time", u64}, {"owner", engine}}},
  {19, "message", {{"text", text}}},
  {20, "gc_idle", {}},
  {21, "gc_work", {}},
  {22, "gc_done", {}},
  {25, "set_create", {{"set", set}, {"kind", set_kind}}},
  {26, "set_delete", {{"set", set}}},
  {27, "set_join", {{"set", set}, {"member", engine}}},
  {28, "set_leave", {{"set", set}, {"member", engine}}},
  {29, "runtime_name", {{"set", set}, {"text", text}}},
  {30, "arguments", {{"set", set}, {"arguments", text_list}}},
  {32, "pid", {{"set", set}, {"pid", u32}}},
  {33, "parent_pid", {{"set", set}, {"pid", u32}}},
  {34, "spark_counters", {{"created", u64}, {"dud", u64}, {"overflowed", u64}, {"converted", u64},
                          {"collected", u64}, {"fizzled", u64}, {"remaining", u64}}},
  {35, "spark_create", {}},
  {37, "spark_overflow", {}},
  // GHC's forms of the next three end before `spark`.
  {38, "spark_run", {{"spark", spark}}},
  {39, "spark_steal", {{"victim", engine}, {"spark", spark}}},
  {40, "spark_fizzle", {{"spark", spark}, {"creator", engine}}},
  {42, "string", {{"text", text_before_id}, {"id", name}}},
  {43, "wall_clock", {{"set", set}, {"seconds", u64}, {"nanoseconds", u32}}},
  {44, "context_label", {{"context", context}, {"text", text}}},
  {45, "engine_create", {{"number", engine}}},
  {46, "engine_delete", {{"number", engine}}},
  {49, "heap_allocated", {{"set", set}, {"bytes", u64}}},
  {50, "heap_size", {{"set", set}, {"bytes", u64}}},
  {51, "heap_live", {{"set", set}, {"bytes", u64}}},
  {53, "gc_stats", {{"set", set}, {"generation", u16}, {"copied", u64}, {"slop", u64},
                    {"fragmentation", u64}, {"threads", u32}, {"max_copied", u64},
                    {"total_copied", u64}, {"balanced_copied", u64}}},
  {54, "gc_all_stopped", {}},
  {55, "thread_create", {{"task", identity}, {"on", engine}, {"tid", u64}}},
  {57, "thread_delete", {{"task", identity}}},
  {58, "marker", {{"text", text}}},
  // Never written. Without it, ghc-events takes the log for GHC 7.8.2's and shifts stop statuses.
  {59, "not_ghc_7_8_2", {}},
  {100, "conjunction_begin", {{"conjunction", identity}, {"site", name}}},
  {101, "conjunction_end", {{"conjunction", identity}}},
  {102, "conjunct_end", {{"conjunction", identity}}},
  {103, "conjunction_spark", {{"conjunction", identity}, {"spark", spark}}},
  {104, "future_create", {{"future", identity}, {"site", name}}},
  {105, "future_read", {{"future", identity}}},
  {106, "future_wait", {{"future", identity}}},
  {107, "future_set", {{"future", identity}}},
  {108, "search_context", {}},
  {109, "search_steal", {}},
  {110, "context_release", {{"context", context}}},
  {111, "engine_sleep", {}},
  {112, "search_local_spark", {}},
  {113, "main_call", {}},

  {1000, "format_version", {{"version", u32}}},
  {1001, "clock", {{"ticks_per_second", u64}, {"source", text}}},
  {1002, "cpu_offset", {{"cpu", u32}, {"offset_ticks", i64}, {"uncertainty_ticks", u64}}},
  {1003, "setting", {{"variable", zero_text}, {"value", text}}},
  {1004, "site", {{"id", name}, {"line", u32}, {"label", zero_text}, {"function", zero_text},
                  {"file", zero_text}}},
  {1005, "scope_begin", {{"site", name}, {"depth", u16}}},
  {1006, "scope_end", {{"depth", u16}}},
  {1007, "future_resume", {{"future", identity}}},
  {1008, "future_end", {{"future", identity}}},
  {1009, "tracer_wait", {{"duration_ns", u64}}},
  {1010, "events_lost", {{"count", u64}}},
  {1011, "engine_pause", {}},
  {1012, "engine_resume", {}},
  {1013, "detail_off", {{"max_size", u64}}},
  {1014, "log_unfinished", {}},
});
// clang-format on

} // namespace schema

consteval const event_type& type_named(std::string_view name) {
  for (const event_type& type : schema::written)
    if (type.name() == name) return type;
  throw std::invalid_argument("no such event");
}

consteval std::uint16_t id_of(std::string_view name) {
  return type_named(name).id();
}

template <literal Name> inline constexpr event_type type_of = type_named(Name.view());

/// The standard statuses that tscope writes. Status 4 is left out: new ghc-events aborts on it.
enum class stop_status : std::uint8_t {
  heap_overflow = 1,
  stack_overflow = 2,
  yield = 3,
  finished = 5,
  foreign_call = 6,
  blocked = 7,
  read = 9,
  write = 10,
  sleep = 11,
};

/// What tscope's logs add to a status, in the `detail` that GHC uses for black holes alone.
enum class stop_detail : std::uint8_t { none, join, future, lock, gc, tracer, log_end };

enum class set_kind : std::uint8_t { custom = 1, process, clock_domain };

} // namespace tscope::eventlog
