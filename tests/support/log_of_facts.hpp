// The log that a recorder makes of a list of facts.
#pragma once

#include "recorder/threads/job_threads.hpp"
#include "tests/support/whole_log.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::testing {

inline constexpr pid_t root_of_facts = 4;

inline std::string log_of(recorder::facts all, std::uint64_t end) {
  using eventlog::append;
  using eventlog::set_kind;
  constexpr std::uint64_t tick = 4'000'000;
  recorder::job_threads threads({.root = root_of_facts, .tick = tick});
  threads.add(std::move(all));
  end = threads.close(end);

  std::map<std::uint16_t, std::string> events;
  for (recorder::row& each : threads.rows.all()) events[each.number()] = each.output().events;
  std::string& of_job = events[eventlog::no_engine];
  append<"format_version">(of_job, 0, eventlog::format_version);
  append<"set_create">(of_job, 0, trace::process_set, set_kind::process);
  append<"set_create">(of_job, 0, trace::clock_set, set_kind::clock_domain);
  append<"runtime_name">(of_job, 0, trace::process_set, std::string_view("tscope"));
  append<"cpus">(of_job, 0, 2, 0, tick, true, true);
  if (threads.history.processes() > 1) append<"process_tree">(of_job, 0);
  of_job += threads.history.accounts.take_events();
  return whole_log(events, end);
}

} // namespace tscope::testing
