#include "analysis/summary/time_budget.hpp"

#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

void append_part(std::string& list, std::string_view name, const std::string& figure) {
  list += fmt::format("{}{} {}", list.empty() ? "" : ", ", name, figure);
}

/// In shares, since a wait also holds the time from its wake-up to its next run. Only where
/// contexts are threads do their waits tell of the threads' time.
std::string blocked_by_reason(const run_figures& run) {
  constexpr std::size_t most_reasons = 4;
  if (!run.kernel->is_recorded || !run.fork_sites().empty()) return "";
  const auto reasons = run.waits_by_reason();
  std::uint64_t total = 0;
  for (const auto& [reason, time] : reasons) total += time;
  std::string list;
  for (const auto& [reason, time] :
       std::span(reasons).first(std::min(reasons.size(), most_reasons)))
    if (ratio(time, total) >= threshold::negligible)
      append_part(list, reason, fmt::format("{:.0f}%", 100 * ratio(time, total)));
  return list.empty() ? "" : " (" + list + ")";
}

} // namespace

std::string use_of_cpus(const run_figures& run) {
  const cpu_figures& kernel = *run.kernel;
  std::string text;
  double unused = run.capacity();
  const auto add = [&](std::string_view name, double time) {
    time = std::clamp(time, 0.0, std::max(unused, 0.0));
    unused -= time;
    if (text.empty() || time >= run.capacity() / 1000)
      append_part(text, name, percentage(ratio(time, run.capacity())));
  };
  const std::uint64_t work = run.work.value_or(0);
  add("working", static_cast<double>(work));
  add("spinning", static_cast<double>(kernel.traced.spinning));
  add("outside the traced code",
      static_cast<double>(kernel.process) - static_cast<double>(work + kernel.traced.spinning));
  add("the tracer", static_cast<double>(kernel.tracer));
  add("stolen by the hypervisor", static_cast<double>(kernel.stolen));
  const bool knows_the_rest = kernel.other_programs && kernel.usable == kernel.count;
  if (knows_the_rest) add("other programs", static_cast<double>(*kernel.other_programs));
  add(knows_the_rest ? "idle" : "unused", unused);
  return text;
}

std::string budget_of(const run_figures& run) {
  std::string text;
  if (!run.kernel) {
    for (std::size_t state = 0; state < state_names.size(); ++state)
      if (const std::uint64_t time = run.budget.times[state]; time != 0)
        append_part(text, state_names[state],
                    percentage(ratio(time, run.engines() * run.elapsed())));
    return text;
  }
  const thread_figures& threads = run.kernel->traced;
  text = "on a CPU " + brief_time(threads.cpu);
  if (threads.in_kernel != 0) text += " (in the kernel " + brief_time(threads.in_kernel) + ")";
  append_part(text, "runnable", brief_time(threads.runnable));
  append_part(text, "blocked", brief_time(threads.blocked));
  text += blocked_by_reason(run);
  std::string of_runtime;
  for (const engine_state state : {engine_state::gc, engine_state::searching, engine_state::tracer})
    if (run.budget[state] != 0)
      append_part(of_runtime, state_names[static_cast<std::size_t>(state)],
                  brief_time(run.budget[state]));
  return of_runtime.empty() ? text : text + "; " + of_runtime;
}

} // namespace tscope::eventlog
