// Every event, declared once. Headers, sizes, encoding, decoding and text all derive from here. A
// row has its id, name, traits and fields, and what ghc-events prints for it.
#pragma once

#include "format/event_type.hpp"
#include "format/mpi_calls.hpp"

namespace tscope::eventlog {

/// The version of the events that are tscope's own. Logs carry it in `format_version`.
inline constexpr std::uint32_t format_version = 3;
inline constexpr std::uint16_t first_own_id = 1000;

/// How a marker starts whose rest is something that the log should have, and does not.
inline constexpr std::string_view gap_marker = "log lacks: ";

namespace schema {
using enum field_type;

// clang-format off
/// The events that tscope writes, and declares in its header.
inline constexpr auto written = std::to_array<event_type>({
  {0, "context_create", {role::context, needs::engine | needs::order}, {{"context", context}},
   "creating thread {context}"},
  {1, "context_run", {role::schedule, needs::engine | needs::order}, {{"context", context}},
   "running thread {context}"},
  {2, "context_stop", {role::schedule, needs::engine | needs::order},
   {{"context", context}, {"status", status}, {"detail", u32}},
   "stopping thread {context} ({status:stop})"},
  {3, "context_runnable", {role::context, needs::order}, {{"context", context}},
   "thread {context} is runnable"},
  {4, "context_migrate", {role::context, needs::engine | needs::order},
   {{"context", context}, {"to", engine}}, "migrating thread {context} to cap {to}"},
  {8, "context_wake", {role::context, needs::order}, {{"context", context}, {"on", engine}},
   "waking up thread {context} on cap {on}"},
  {9, "gc_begin", {role::gc, needs::engine | needs::order}, {}, "starting GC"},
  {10, "gc_end", {role::gc, needs::engine | needs::order}, {}, "finished GC"},
  {11, "gc_request_sequential", role::gc, {}, "requesting sequential GC"},
  {12, "gc_request_parallel", role::gc, {}, "requesting parallel GC"},
  {15, "context_for_sparks", {role::context, needs::engine | needs::order}, {{"context", context}},
   "creating spark thread {context}"},
  {16, "runtime_message", {role::message, needs::utf8}, {{"text", text}}, "{text}"},
  {18, "block", role::framing, {{"size", u32}, {"end_time", u64}, {"owner", engine}}},
  {19, "message", {role::message, needs::utf8}, {{"text", text}}, "{text}"},
  {20, "gc_idle", role::gc, {}, "GC idle"},
  {21, "gc_work", role::gc, {}, "GC working"},
  {22, "gc_done", role::gc, {}, "GC done"},
  {25, "set_create", role::process, {{"set", set}, {"kind", set_kind}},
   "created capset {set} of type {kind:set}"},
  {26, "set_delete", role::point, {{"set", set}}, "deleted capset {set}"},
  {27, "set_join", role::membership, {{"set", set}, {"member", engine}},
   "assigned cap {member} to capset {set}"},
  {28, "set_leave", role::membership, {{"set", set}, {"member", engine}},
   "removed cap {member} from capset {set}"},
  {29, "runtime_name", {role::process, needs::utf8}, {{"set", set}, {"text", text}},
   "capset {set}: RTS version \"{text}\""},
  {30, "arguments", {role::process, needs::utf8}, {{"set", set}, {"arguments", text_list}},
   "capset {set}: args: {arguments:list}"},
  {32, "pid", role::process, {{"set", set}, {"pid", u32}}, "capset {set}: pid {pid}"},
  {33, "parent_pid", role::process, {{"set", set}, {"pid", u32}}, "capset {set}: parent pid {pid}"},
  {34, "spark_counters", {role::gauge, needs::engine},
   {{"created", u64}, {"dud", u64}, {"overflowed", u64}, {"converted", u64}, {"collected", u64},
    {"fizzled", u64}, {"remaining", u64}},
   "spark stats: {created} created, {converted} converted, {remaining} remaining "
   "({overflowed} overflowed, {dud} dud, {collected} GC'd, {fizzled} fizzled)"},
  {35, "spark_create", role::spark_detail, {}, "spark created"},
  {37, "spark_overflow", role::spark_detail, {}, "overflowed spark discarded"},
  // GHC's forms of the next three end before `spark`.
  {38, "spark_run", role::spark_start, {{"spark", spark}}, "running a local spark"},
  {39, "spark_steal", role::spark_start, {{"victim", engine}, {"spark", spark}},
   "stealing a spark from cap {victim}"},
  {40, "spark_fizzle", role::spark_detail, {{"spark", spark}, {"creator", engine}},
   "spark fizzled"},
  {42, "string", role::definition, {{"text", text_before_id}, {"id", name}},
   "Interned string: \"{text}\" with id {id}"},
  {43, "wall_clock", role::process, {{"set", set}, {"seconds", u64}, {"nanoseconds", u32}},
   "capset {set}: wall clock time {seconds}s {nanoseconds}ns (unix epoch)"},
  {44, "context_label", {role::context, needs::utf8}, {{"context", context}, {"text", text}},
   "thread {context} has label \"{text}\""},
  {45, "engine_create", role::membership, {{"number", engine}}, "created cap {number}"},
  {46, "engine_delete", role::membership, {{"number", engine}}, "deleted cap {number}"},
  {49, "heap_allocated", {role::gauge, needs::engine}, {{"set", set}, {"bytes", u64}},
   "allocated on heap capset {set}: {bytes} total bytes till now"},
  {50, "heap_size", role::gauge, {{"set", set}, {"bytes", u64}},
   "size of heap capset {set}: {bytes} bytes"},
  {51, "heap_live", role::gauge, {{"set", set}, {"bytes", u64}},
   "live data in heap capset {set}: {bytes} bytes"},
  {53, "gc_stats", {role::gc, needs::engine | needs::order},
   {{"set", set}, {"generation", u16}, {"copied", u64}, {"slop", u64}, {"fragmentation", u64},
    {"threads", u32}, {"max_copied", u64}, {"total_copied", u64}, {"balanced_copied", u64}},
   "GC stats for heap capset {set}: generation {generation}, {copied} bytes copied, "
   "{slop} bytes slop, {fragmentation} bytes fragmentation, {threads} par threads, "
   "{max_copied} bytes max par copied, {total_copied} bytes total par copied"
   "[, {balanced_copied} bytes balanced par copied]"},
  {54, "gc_all_stopped", {role::gc, needs::engine | needs::order}, {}, "all caps stopped for GC"},
  {55, "thread_create", {role::membership, needs::order},
   {{"task", identity}, {"on", engine}, {"tid", thread_id}},
   "task 0x{task:hex} created on cap {on} with OS kernel thread {tid}"},
  {57, "thread_delete", {role::membership, needs::order}, {{"task", identity}},
   "task 0x{task:hex} deleted"},
  {58, "marker", {role::marker, needs::utf8}, {{"text", text}}, "marker: {text}"},
  // Never written. Without it, ghc-events takes the log for GHC 7.8.2's and shifts stop statuses.
  {59, "not_ghc_7_8_2", role::framing, {}},
  {100, "conjunction_begin", {role::spark_detail, needs::order},
   {{"conjunction", identity}, {"site", name}},
   "Start a parallel conjunction 0x{conjunction:hex}, static_id: {site}"},
  {101, "conjunction_end", {role::spark_detail, needs::order}, {{"conjunction", identity}},
   "End par conjunction: 0x{conjunction:hex}"},
  {102, "conjunct_end", {role::spark_detail, needs::order}, {{"conjunction", identity}},
   "End par conjunct: 0x{conjunction:hex}"},
  {103, "conjunction_spark", {role::spark_detail, needs::order},
   {{"conjunction", identity}, {"spark", spark}},
   "Create spark for conjunction: 0x{conjunction:hex} spark: 0x{spark:hex}"},
  {104, "future_create", {role::spark_detail, needs::order}, {{"future", identity}, {"site", name}},
   "Create future 0x{future:hex} named {site}"},
  {105, "future_read", {role::spark_detail, needs::order}, {{"future", identity}},
   "Wait didn't suspend for future: 0x{future:hex}"},
  {106, "future_wait", {role::spark_detail, needs::order}, {{"future", identity}},
   "Wait suspended on future: 0x{future:hex}"},
  {107, "future_set", {role::spark_detail, needs::order}, {{"future", identity}},
   "Signaled future 0x{future:hex}"},
  {108, "search_context", role::schedule, {}, "Looking for global thread to resume"},
  {109, "search_steal", role::schedule, {}, "Trying to steal a spark"},
  {110, "context_release", {role::context, needs::order}, {{"context", context}},
   "Releasing thread {context} to the free pool"},
  {111, "engine_sleep", role::schedule, {}, "Capability going to sleep"},
  {112, "search_local_spark", role::schedule, {}, "Looking for a local spark to execute"},
  {113, "main_call", role::point, {}, "About to call the program entry point"},
  {161, "cost_centre", role::definition,
   {{"id", cost_centre}, {"label", zero_text}, {"module", zero_text}, {"location", zero_text},
    {"flags", u8}}, "cost centre {id} {label} in {module} at {location}{flags:caf}"},
  {167, "time_sample", role::point, {{"on", wide_engine}, {"tick", u64}, {"stack", cost_centres}},
   "cap no {on}, prof sample {tick}, cost centre stack {stack}"},
  {168, "time_profile_begin", role::definition, {{"interval_ns", u64}},
   "start time profiling, tick interval {interval_ns} (ns)"},

  {1000, "format_version", role::process, {{"version", u32}}},
  {1001, "clock", role::process, {{"ticks_per_second", u64}, {"source", text}}},
  {1002, "cpu_offset", role::process,
   {{"cpu", u32}, {"offset_ticks", i64}, {"uncertainty_ticks", u64}}},
  {1003, "setting", role::process, {{"variable", zero_text}, {"value", text}}},
  {1004, "site", role::definition,
   {{"id", name}, {"line", u32}, {"label", zero_text}, {"function", zero_text},
    {"file", zero_text}}},
  {1005, "scope_begin", role::scope, {{"site", name}, {"depth", u16}}},
  {1006, "scope_end", role::scope, {{"depth", u16}}},
  {1007, "future_resume", role::spark_detail, {{"future", identity}}},
  {1008, "future_end", role::spark_detail, {{"future", identity}}},
  {1009, "tracer_wait", role::schedule, {{"duration_ns", u64}}},
  {1010, "events_lost", {role::message, needs::caveat}, {{"count", u64}}},
  {1011, "engine_pause", {role::schedule, needs::caveat}, {}},
  {1012, "engine_resume", role::schedule, {}},
  {1013, "detail_off", {role::process, needs::caveat}, {{"max_size", u64}}},
  {1014, "log_unfinished", {role::extent, needs::caveat}, {}},
  {1017, "wait_site", role::schedule, {{"site", name}}},
  {1018, "spark_site", role::spark_detail, {{"site", name}}},
  {1019, "conjunct_begin", role::spark_detail, {{"conjunction", identity}}},
  {1020, "gate_arrive", role::spark_detail, {{"gate", identity}}},
  {1021, "gate_pass", role::spark_detail, {{"gate", identity}}},
  {1022, "gate_end", role::spark_detail, {{"gate", identity}}},
  {1023, "counter", role::point, {{"site", name}, {"total", u64}}},
  {1024, "grain", role::process, {{"duration_ns", u64}, {"last_id", u64}}},
  {1025, "other_engine", role::spark_detail, {}},
  {1026, "folded_stretch", role::spark_detail,
   {{"length_ns", u64}, {"work_ns", u64}, {"span_ns", u64}, {"in_tasks_ns", u64},
    {"in_sites_ns", u64}, {"in_scopes_ns", u64}, {"site", name}, {"scope", name},
    {"asleep_ns", u64}}},
  {1027, "folded_arrival", role::spark_detail,
   {{"target", identity}, {"site", name}, {"lead_ns", u64}, {"work_ns", u64}}},
  {1028, "folded_outermost", role::spark_detail,
   {{"site", name}, {"kind", u8}, {"count", u64}, {"duration_ns", u64}, {"work_ns", u64},
    {"span_ns", u64}}},
  {1029, "folded_site", role::spark_detail,
   {{"site", name}, {"own_work_ns", u64}, {"own_in_scope_ns", u64}, {"sparks", u64},
    {"as_spark_ns", u64}, {"blocked_ns", u64}, {"until_join_ns", u64}, {"is_of_team", u8}}},
  {1030, "folded_durations", role::spark_detail,
   {{"site", name}, {"kind", u8}, {"count", u64}, {"total_ns", u64}, {"least_ns", u64},
    {"most_ns", u64}, {"squares", u64}, {"buckets", binary}}},
  {1031, "folded_counts", role::spark_detail,
   {{"runs", u64}, {"tasks", u64}, {"taken_back", u64}, {"overflowed", u64}, {"scopes", u64},
    {"unexplained_waits", u64}, {"in_unknown_waits_ns", u64}}},
  {1032, "scope_reminder", role::point, {{"site", name}, {"depth", u16}}},
  {1033, "cpus", role::process,
   {{"count", u32}, {"quota_thousandths", u32}, {"tick_ns", u64}, {"has_switches", u8},
    {"is_recorded", u8}}},
  {1034, "thread_account", role::account,
   {{"pid", thread_id}, {"tid", thread_id}, {"cpu_ns", u64}, {"kernel_ns", u64},
    {"runnable_ns", u64}, {"page_faults", u64}, {"blocks", u64}, {"preemptions", u64},
    {"state", u8}, {"name", text}}},
  {1035, "process_account", role::account,
   {{"pid", thread_id}, {"cpu_ns", u64}, {"tracer_ns", u64}, {"idle_ns", u64},
    {"throttled_ns", u64}, {"is_server", u8}, {"stolen_ns", u64}}},
  {1036, "slow_call", role::point,
   {{"duration_ns", u64}, {"site", name}, {"status", u8}, {"detail", u8}}},
  {1037, "kernel_sample", role::point, {{"on", wide_engine}}},
  {1038, "switches_lost", role::process, {{"count", u64}}},
  {1040, "wake_taken", role::schedule, {{"context", context}}},
  {1041, "wait_timeout", role::schedule, {}},
  {1042, "lock_wait", role::schedule, {{"lock", identity}}},
  {1043, "lock_release", role::schedule,
   {{"lock", identity}, {"site", name}, {"is_shared", u8}, {"held_ns", u64}}},
  {1044, "lock_sums", role::schedule,
   {{"lock", identity}, {"site", name}, {"is_shared", u8}, {"holds", u64}, {"held_ns", u64},
    {"waits", u64}, {"waited_ns", u64}}},
  {1045, "lock_sample", role::point, {{"on", wide_engine}, {"lock", identity}}},
  {1046, "work_share", role::spark_detail, {{"kind", u8}, {"iterations", u64}, {"chunk_size", u64}}},
  {1047, "loop_chunks", role::spark_detail,
   {{"count", u64}, {"iterations", u64}, {"before_last_ns", u64}}},
  {1048, "mpi_rank", role::process, {{"context", context}, {"rank", u32}}},
  {1050, "process_tree", role::process, {}},
  {1051, "children_cpu", role::process, {{"cpu_ns", u64}}},
  {1052, "evidence", role::schedule, {{"source", evidence}}},
  {1053, "cpus_revised", role::process, {{"before", u32}, {"count", u32}, {"quota_thousandths", u32}}},
  // The next five tell a recorder of a thread's life, and never reach a log.
  {1054, "thread_begin", role::point, {{"creator", u32}, {"created_at", u64}, {"has_context", u8}}},
  {1055, "thread_name", role::point, {{"tid", u32}, {"name", text}}},
  {1056, "child_wait", role::point, {}},
  {1057, "child_reaped", role::point,
   {{"pid", u32}, {"cpu_ns", u64}, {"kernel_ns", u64}, {"page_faults", u64}}},
  {1058, "process_exit", role::point, {}},
  {1059, "summed_work", role::point, {{"work_ns", u64}, {"wake_ups", u64}}},
  {1060, "summed_waits", role::point,
   {{"site", name}, {"status", u8}, {"detail", u8}, {"count", u64}, {"total_ns", u64}, {"most_ns", u64}}},
  {1061, "binding", role::process, {{"tid", thread_id}, {"first_cpu", u32}, {"cpus", u32}, {"available", u32}}},
  {1062, "sample_use", role::point,
   {{"on", wide_engine}, {"use", use}, {"place", identity}, {"size", u8}, {"storage", u8}, {"variable", text}}},
  // The next two tell a recorder of channels, and never reach a log.
  {1063, "channel_signal", role::point, {{"channel", u64}, {"kind", u8}, {"ago_ns", u64}}},
  {1064, "channel_wait", role::point, {{"channel", u64}, {"duration_ns", u64}}},
  {1065, "outside_wake", role::schedule, {}},
  {1066, "site_callers", role::definition, {{"id", name}, {"is_sampled", u8}, {"callers", text}}},
  {1067, "mpi_post", role::spark_detail, {{"message", u64}, {"users", u32}, {"flags", u8}}},
  {1068, "mpi_done", role::spark_detail, {{"message", u64}, {"flags", u8}}},
  {1069, "cpu_set", role::process, {{"pid", thread_id}, {"machine", u64}, {"cpus", binary}}},
  {1070, "site_divisible", role::spark_detail, {{"site", name}, {"pieces", u32}}},
  {1071, "site_meaning", role::definition, {{"id", name}, {"detail", u8}, {"lock", zero_text}, {"remedy", zero_text}}},
  // This tells a folder what its engine has folded, and never reaches a log.
  {1072, "folded_forks", role::spark_detail, {{"sums", binary}}},
});

/// The events that only other runtimes and the tools write. Where two share an id, the size in a
/// log's header tells which it has.
inline constexpr auto read_only = std::to_array<event_type>({
  {5, "old_spark_run", {role::spark_start, needs::order}, {{"context", context}, {"spark", spark}},
   "running a local spark"},
  {6, "old_spark_steal", {role::spark_start, needs::order},
   {{"context", context}, {"victim", engine}, {"spark", spark}},
   "stealing a spark from cap {victim}"},
  {7, "shutdown", {role::point, needs::order}, {}, "shutting down"},
  {17, "startup", role::process, {{"engines", u16}}, "startup: {engines} capabilities"},
  {23, "eden_version", role::process, {{"text", text}}, "compiler version is {text}"},
  {24, "eden_invocation", role::process, {{"text", text}}, "program invocation: {text}"},
  {31, "environment", {role::process, needs::utf8}, {{"set", set}, {"variables", text_list}},
   "capset {set}: env: {variables:list}"},
  {36, "spark_dud", role::spark_detail, {}, "dud spark discarded"},
  {41, "spark_collect", role::spark_detail, {}, "spark GCed"},
  {47, "engine_disable", role::point, {{"number", engine}}, "disabled cap {number}"},
  {48, "engine_enable", role::point, {{"number", engine}}, "enabled cap {number}"},
  {52, "heap_parameters", role::process,
   {{"set", set}, {"generations", u16}, {"max_size", u64}, {"allocation_area", u64},
    {"megablock", u64}, {"block", u64}},
   "heap stats for heap capset {set}: generations {generations}, {max_size} bytes max heap size, "
   "{allocation_area} bytes alloc area size, {megablock} bytes mblock size, "
   "{block} bytes block size"},
  {56, "thread_migrate", {role::membership, needs::order},
   {{"task", identity}, {"from", engine}, {"to", engine}},
   "task 0x{task:hex} migrated from cap {from} to cap {to}"},
  {60, "eden_receive_begin", role::point, {}, "starting to receive"},
  {61, "eden_receive_end", role::point, {}, "stop receiving"},
  {62, "eden_process_create", role::point, {{"process", u32}}, "creating process {process}"},
  {63, "eden_process_kill", role::point, {{"process", u32}}, "killing process {process}"},
  {64, "eden_assign", role::point, {{"context", context}, {"process", u32}},
   "assigning thread {context} to process {process}"},
  {65, "eden_machine_create", role::process, {{"machine", u16}, {"real_time", u64}},
   "creating machine {machine} at {real_time}"},
  {66, "eden_machine_kill", role::point, {{"machine", u16}}, "killing machine {machine}"},
  {67, "eden_send", role::point,
   {{"tag", u8}, {"process", u32}, {"context", context}, {"to_machine", u16}, {"to_process", u32},
    {"port", u32}},
   "sending message with tag {tag:tag} from process {process}, thread {context} to machine "
   "{to_machine}, process {to_process} on inport {port}"},
  {68, "eden_receive", role::point,
   {{"tag", u8}, {"process", u32}, {"port", u32}, {"from_machine", u16}, {"from_process", u32},
    {"from_context", u32}, {"size", u32}},
   "receiving message with tag {tag:tag} at process {process}, inport {port} from machine "
   "{from_machine}, process {from_process}, thread {from_context} with size {size}"},
  {69, "eden_local_message", role::point,
   {{"tag", u8}, {"process", u32}, {"context", context}, {"to_process", u32}, {"port", u32}},
   "sending/receiving message with tag {tag:tag} from process {process}, thread {context} to "
   "process {to_process} on inport {port}"},
  {90, "memory_return", role::point,
   {{"set", set}, {"current", u32}, {"needed", u32}, {"returned", u32}},
   "memory returned (mblocks): current({current}) needed({needed}) returned({returned})"},
  {91, "blocks_size", role::point, {{"set", set}, {"bytes", u64}},
   "blocks size of heap capset {set}: {bytes} bytes"},
  {114, "mercury_spark_run", role::schedule, {{"spark", spark}}},
  {115, "mercury_spark_steal", role::schedule, {{"victim", engine}, {"spark", spark}}},
  {116, "context_reuse", role::point, {{"context", context}, {"old_context", context}}},
  {140, "perf_name", role::definition, {{"number", u32}, {"text", text}},
   "perf event {number} named \"{text}\""},
  {141, "perf_counter", role::point, {{"number", u32}, {"tid", thread_id}, {"period", u64}},
   "perf event counter {number} incremented by {period:plus_one} in OS thread {tid}"},
  {142, "perf_tracepoint", role::point, {{"number", u32}, {"tid", thread_id}},
   "perf event tracepoint {number} reached in OS thread {tid}"},
  {160, "heap_profile_begin", role::definition,
   {{"profile", u8}, {"period", u64}, {"breakdown", u32}, {"module", zero_text},
    {"closure", zero_text}, {"type", zero_text}, {"cost_centre", zero_text}, {"stack", zero_text},
    {"retainer", zero_text}, {"biography", zero_text}},
   "start heap profiling {profile} at sampling period {period} broken down by "
   "{breakdown:breakdown}{module:filters}"},
  {162, "heap_sample_begin", role::point, {{"era", u64}}, "start heap prof sample {era}"},
  {163, "heap_sample_stack", role::point,
   {{"profile", u8}, {"bytes", u64}, {"stack", cost_centres}},
   "heap prof sample {profile}, residency {bytes}, cost centre stack {stack}"},
  {164, "heap_sample_label", role::point, {{"profile", u8}, {"bytes", u64}, {"label", zero_text}},
   "heap prof sample {profile}, residency {bytes}, label {label}"},
  {165, "heap_sample_end", role::point, {{"era", u64}}, "end prof sample {era}"},
  {166, "biography_begin", role::point, {{"era", u64}, {"sample_time", u64}},
   "start heap prof sample {era} at time {sample_time}"},
  {169, "info_table", role::definition,
   {{"address", address}, {"name", zero_text}, {"closure_type", zero_text}, {"type", zero_text},
    {"label", zero_text}, {"module", zero_text}, {"location", zero_text}},
   "Info Table: {address:hex}:{closure_type}:{name} - {location}"},
  {181, "binary_message", role::point, {{"data", binary}}, "binary message {data}"},
  {200, "concurrent_mark_begin", role::point, {}, "concurrent mark began"},
  {201, "concurrent_mark_end", role::point, {{"objects", u32}},
   "concurrent mark ended: marked {objects} objects"},
  {202, "concurrent_sync_begin", role::point, {}, "post-mark synchronization began"},
  {203, "concurrent_sync_end", role::point, {}, "post-mark synchronization ended"},
  {204, "concurrent_sweep_begin", role::point, {}, "concurrent sweep began"},
  {205, "concurrent_sweep_end", role::point, {}, "concurrent sweep ended"},
  {206, "remembered_set_flush", role::point, {{"by", engine}},
   "update remembered set flushed by {by}"},
  {207, "heap_census", role::point,
   {{"log2_size", u8}, {"active", u32}, {"filled", u32}, {"live", u32}},
   "nonmoving heap census {log2_size:power}: {active} active segments, {filled} filled segments, "
   "{live} live blocks"},
  {207, "heap_census", role::point,
   {{"size", u16}, {"active", u32}, {"filled", u32}, {"live", u32}},
   "nonmoving heap census {size}: {active} active segments, {filled} filled segments, "
   "{live} live blocks"},
  {208, "segments_prune", role::point, {{"pruned", u32}, {"free", u32}},
   "nonmoving segments pruned: {pruned} pruned segments, {free} free segments retained"},
  {210, "ticky_define", role::definition,
   {{"id", u64}, {"arity", u16}, {"kinds", zero_text}, {"name", zero_text}, {"info_table", address},
    {"json", zero_text}},
   "ticky counter definition {id}, arity: {arity}, def kinds: {kinds}, name: {name}"
   "[, itbl: {info_table:hex}]"},
  {211, "ticky_sample", role::point,
   {{"id", u64}, {"entries", u64}, {"allocs", u64}, {"allocated", u64}},
   "ticky counter sample {id}: entry count: {entries}, {allocs} allocs, {allocated} allocd"},
  {212, "ticky_sample_begin", role::point, {}, "ticky begin counter sample"},

  {1015, "excerpt", {role::extent, needs::caveat}, {{"from_ns", u64}, {"to_ns", u64}}},
  {1016, "overview", {role::process, needs::caveat}, {{"resolution_ns", u64}}},
  // Those of format 2 alone.
  {1039, "wake_offer", role::schedule, {{"context", context}}},
  {1049, "mpi_meeting", role::spark_detail, {{"number", u64}}},
});
// clang-format on

/// Both tables.
inline constexpr std::array<std::span<const event_type>, 2> all{written, read_only};

} // namespace schema

/// Null if no event has that name.
constexpr const event_type* find_type(std::string_view name) {
  for (const auto table : schema::all)
    for (const event_type& type : table)
      if (type.name() == name) return &type;
  return nullptr;
}

/// For a name that no event has, this does not compile.
consteval const event_type& type_named(std::string_view name) {
  return *find_type(name);
}

consteval std::uint16_t id_of(std::string_view name) {
  return type_named(name).id();
}

template <literal Name> inline constexpr event_type type_of = type_named(Name.view());

/// Standard statuses. Status 4 is left out: new ghc-events aborts on it.
enum class stop_status : std::uint8_t {
  heap_overflow = 1,
  stack_overflow = 2,
  yield = 3,
  finished = 5,
  foreign_call = 6,
  blocked = 7,
  black_hole = 8, ///< GHC's alone
  read = 9,
  write = 10,
  sleep = 11,
};

/// What tscope's logs add to a status, in the `detail` that GHC uses for black holes alone.
enum class stop_detail : std::uint8_t {
  none,
  join,
  future,
  lock,
  gc,
  tracer,
  log_end,
  condition,
  rwlock,
  semaphore,
  barrier,
  futex,
  poll,
  preempted,
  unknown, ///< the kernel had the thread blocked, in no call that the tracer knows
  disk,
  spin_lock,
  own_pipe,   ///< the job has both ends of what it reads or writes
  client,     ///< it reads from a connection that it has accepted, or waits for one
  killed,     ///< the end of its process stopped it in the middle of its work
  spin,       ///< it yields or polls in a loop
  other_lock, ///< one whose holds the log lacks: a file's, or a mutex that is seen from outside
  idle,       ///< a worker of a pool has no work
  read_lock   ///< the reading side of an `rwlock`
};

/// What a sampled thread was doing, where that may not be useful work.
enum class sample_use : std::uint8_t {
  none,
  // Spinning.
  pause,
  flag,
  yield,
  poll,
  // In a system call.
  futex,
  mapping,
  system_call,
  stream, ///< through memory, with little else to do
  // On a cache line that another thread uses too, and that one of them writes.
  read,
  write,
  atomic
};

constexpr bool is_spinning(sample_use use) {
  return use >= sample_use::pause && use <= sample_use::poll;
}
constexpr bool is_access(sample_use use) {
  return use >= sample_use::read && use <= sample_use::atomic;
}

/// The `place` of a `sample_use` is a number for its line or region times this, plus the offset in
/// the line.
inline constexpr std::uint64_t line_size = 64;
inline constexpr std::uint64_t stream_region_size = std::uint64_t{1} << 20U;

/// In the flags of a `cost_centre`: code of a language's runtime, and of its libraries.
inline constexpr std::uint8_t centre_of_runtime = 2;
inline constexpr std::uint8_t centre_of_library = 4;

/// The outermost cost centres of samples in a runtime's garbage collector, and its JIT compiler.
inline constexpr std::string_view collector_name = "<collector>";
inline constexpr std::string_view compiler_name = "<compiler>";

enum class storage_kind : std::uint8_t { none, global, heap, stack };

/// Where a stop's reason or a wake-up came from.
enum class evidence : std::uint8_t { hook, kernel, inferred };

constexpr bool is_of_lock(stop_detail detail) {
  using enum stop_detail;
  return detail == lock || detail == rwlock || detail == read_lock || detail == spin_lock ||
         detail == other_lock;
}

/// Whether a thread uses its CPU in such a wait only for the system call. In others it may spin.
constexpr bool never_spins(stop_status status, stop_detail detail) {
  using enum stop_detail;
  return status == stop_status::read || status == stop_status::write ||
         status == stop_status::sleep || detail == condition || detail == semaphore ||
         detail == futex || detail == preempted || detail == unknown || detail == other_lock;
}

/// Of a `thread_account`. The CPU time of a thread that is running can be a timer tick behind.
enum class account_state : std::uint8_t { exact, behind, ended };

/// In the `tid` of a `thread_create`, for a thread that the tracer did not see created.
inline constexpr std::uint64_t unseen_thread_bit = std::uint64_t{1} << 31U;

/// A merged log keeps the pids and thread ids of its inputs apart in the upper half.
constexpr bool is_of_same_log(std::uint64_t id, std::uint64_t other) {
  return id >> 32U == other >> 32U;
}

/// Whether only another thread or a timeout ends such a wait, so that it needs a wake-up.
constexpr bool needs_a_waker(stop_status status, stop_detail detail) {
  using enum stop_detail;
  return status == stop_status::blocked &&
         (detail == none || detail == condition || detail == semaphore || detail == futex);
}

/// Whether another thread may have ended such a wait that has no wake-up.
constexpr bool may_have_a_waker(stop_status status, stop_detail detail) {
  return detail == stop_detail::unknown ||
         (detail == stop_detail::own_pipe && status == stop_status::read);
}

enum class folded_kind : std::uint8_t { conjunction, conjunct, scope, lock_wait };

enum class work_share_kind : std::uint8_t {
  section_end,
  single,
  masked,
  static_loop,
  dynamic_loop,
  guided_loop
};

constexpr bool is_for_one_thread(work_share_kind kind) {
  return kind == work_share_kind::single || kind == work_share_kind::masked;
}

constexpr bool has_chunks(work_share_kind kind) {
  return kind == work_share_kind::dynamic_loop || kind == work_share_kind::guided_loop;
}

constexpr bool is_loop(work_share_kind kind) {
  return kind == work_share_kind::static_loop || has_chunks(kind);
}

enum class set_kind : std::uint8_t { custom = 1, process, clock_domain };

} // namespace tscope::eventlog
