// How well the run used its cores, which is said whether or not there are findings.
#pragma once

#include "analysis/run/run_figures.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {

inline bool keeps_busy(const run_figures& run, double cores) {
  constexpr double busy_enough = 0.85;
  return run.work && run.elapsed() != 0 && ratio(*run.work, run.elapsed()) >= busy_enough * cores;
}

inline std::string where_the_rest_goes(const run_figures& run) {
  constexpr std::uint64_t shortest_to_judge = 10'000'000;
  if (run.kernel && run.is_whole && run.elapsed() < shortest_to_judge)
    return " The run is too short to judge, since the tracer takes about 2 ms to start and stop.";
  if (static_cast<double>(run.engines()) < run.cores() &&
      keeps_busy(run, static_cast<double>(run.engines())))
    return fmt::format(" It has only {}.", run.engines_in_words());
  if (run.kernel && 4 * run.kernel->traced.spinning > *run.work)
    return " Its threads spin for " + brief_time(run.kernel->traced.spinning) + " while they wait.";
  if (run.waits.rows.empty()) return "";
  // An idle helper waits longest of all, and nothing comes of it.
  const wait_figures& row = *std::ranges::max_element(run.waits.rows, {}, [](const auto& each) {
    return std::pair(each.work_after + each.work_after_stall != 0, each.wait.total);
  });
  if (20 * row.wait.total < run.elapsed()) return "";
  return fmt::format(" The main reason for waiting is \"{}\"{}: {} in all.", run.reason_of(row),
                     row.place->index != 0 ? " at " + row.place->name.described() : "",
                     brief_time(row.wait.total));
}

inline std::string verdict_on(const run_figures& run, bool has_findings) {
  if (!run.work) return "How well the cores were used is unknown, since the work is.";
  if (run.has_work_in_children())
    return "How well the cores were used is unknown, since the log lacks most of the work.";
  const std::string share = percentage(std::min(ratio(*run.work, run.capacity()), 1.0));
  if (keeps_busy(run, run.cores()))
    return fmt::format("{}The program keeps its {} busy: work fills {} of that time.",
                       has_findings ? "" : "No findings. ", run.cores_in_words(), share);
  const std::string use =
      fmt::format("Work fills only {} of the time of its {}", share, run.cores_in_words());
  return has_findings ? use + "."
                      : use + ", and no single cause stands out." + where_the_rest_goes(run);
}

} // namespace tscope::eventlog
