// MPI's ranks wait for the slowest of them, or all for their messages.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// Of all its threads.
samples_by_function samples_of(const run_figures& run, const rank_figures& rank) {
  const named_thread& first = run.threads[rank.thread];
  samples_by_function samples;
  for (const named_thread& each : run.threads)
    if (&each == &first || (each.pid != 0 && each.pid == first.pid))
      add_samples(samples, each.samples);
  return samples;
}

/// Null if there is none between MPI_Init and MPI_Finalize.
const wait_figures* longest_wait_in_mpi(const run_figures& run) {
  const auto found = std::ranges::find_if(run.waits.rows, [](const wait_figures& row) {
    return row.why.mpi() && !row.why.is_start_or_end_of_mpi();
  });
  return found != run.waits.rows.end() ? &*found : nullptr;
}

void find_slow_rank(findings& found) {
  const run_figures& run = found.run();
  const job_figures& job = run.job;
  const wait_figures* waits = longest_wait_in_mpi(run);
  if (job.ranks.empty() || waits == nullptr) return;
  const rank_figures& slowest = job.slowest();
  const site* place = waits->place->index != 0 ? waits->place : nullptr;
  const std::string where = std::string(run.reason_of(*waits)) +
                            (place != nullptr ? " at " + place->name.described() : "");
  const std::string& name = run.threads[slowest.thread].name;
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
      threshold::worth_a_finding * ratio(job.elapsed(), run.elapsed()));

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
        ratio(job.waiting_for_cpu(), slowest.useful) > threshold::worth_a_finding
            ? "They also wait for CPUs, and so for each other. Give each rank a CPU of its own."
            : "The log cannot tell whether they wait for messages to travel, or for the ranks that "
              "send them.";
  }
  found.add(static_cast<double>(slowest.in_mpi), communication,
            2 * threshold::worth_a_finding * ratio(job.elapsed(), run.elapsed()));
}

} // namespace

const rule rules::slow_rank{generality::mechanism, find_slow_rank};

} // namespace tscope::eventlog
