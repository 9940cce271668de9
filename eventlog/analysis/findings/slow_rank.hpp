// MPI's ranks wait for the slowest of them, or all for their messages.
#pragma once

#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {

/// Of all its threads.
inline samples_by_function samples_of(const run_figures& run, const rank_figures& rank) {
  const named_thread& first = run.threads[rank.thread];
  samples_by_function samples;
  for (const named_thread& each : run.threads)
    if (&each == &first || (each.pid != 0 && each.pid == first.pid))
      add_samples(samples, each.samples);
  return samples;
}

/// Null if there is none between MPI_Init and MPI_Finalize.
inline const wait_figures* longest_wait_in_mpi(const run_figures& run) {
  const auto found = std::ranges::find_if(run.waits.rows, [](const wait_figures& row) {
    return row.why.mpi() && !row.why.is_start_or_end_of_mpi();
  });
  return found != run.waits.rows.end() ? &*found : nullptr;
}

inline void find_slow_rank(findings& found) {
  const run_figures& run = found.run();
  const job_figures& job = run.job;
  const wait_figures* waits = longest_wait_in_mpi(run);
  if (job.ranks.empty() || waits == nullptr) return;
  const rank_figures& slowest = job.slowest();
  const site* place = waits->place->index != 0 ? waits->place : nullptr;
  const std::string where = std::string(run.reason_of(*waits)) +
                            (place != nullptr ? " at " + place->name.described() : "");
  const std::string& name = run.threads[slowest.thread].name;
  // A rank that runs while the others wait is no serial code.
  if (job.ranks.size() > 1)
    for (const rank_figures& each : job.ranks) found.blame_thread(each.thread);

  found.add(
      static_cast<double>(slowest.useful) - job.mean_useful(),
      {.kind = "rank",
       .place = place,
       .example = waits->longest.window,
       .text = fmt::format("Rank {} holds the others back: its useful time is {}, against a mean "
                           "of {}.{} The ranks wait most in {}.",
                           slowest.rank, brief_time(slowest.useful), brief_time(job.mean_useful()),
                           named_functions(" It runs", samples_of(run, slowest)), where),
       .remedy = "Share the work evenly among the ranks.",
       .thread = name},
      findings::least_share * ratio(job.elapsed(), run.elapsed()));

  finding communication{.kind = "communication",
                        .place = place,
                        .example = waits->longest.window,
                        .text = {},
                        .remedy = {}};
  if (job.ranks.size() == 1) {
    communication.text = fmt::format("This rank is in MPI for {}, most of all in {}.",
                                     found.of_run(slowest.in_mpi), where);
    communication.remedy = "To see for whom it waits, join all the ranks' logs with ts-merge.";
  } else {
    communication.text =
        fmt::format("Even the busiest rank is in MPI for {}. The ranks wait most in {}.",
                    found.of_run(slowest.in_mpi), where);
    communication.remedy =
        10 * job.waiting_for_cpu() > slowest.useful
            ? "They also wait for CPUs, and so for each other. Give each rank a CPU of its own."
            : "Send fewer or smaller messages, or overlap them with work. If the ranks take turns "
              "at "
              "being the slowest, even out each step.";
  }
  found.add(static_cast<double>(slowest.in_mpi), communication,
            2 * findings::least_share * ratio(job.elapsed(), run.elapsed()));
}

} // namespace tscope::eventlog
