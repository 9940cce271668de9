// Waiting for a disk, a pipe or the network.
#pragma once

#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {

/// An idle helper waits all the time too. What tells it apart is that little follows its waits.
inline double time_lost_to(const wait_figures& row, const findings& found) {
  const run_figures& run = found.run();
  const bool ends_stalls = row.is_last || (row.work_after_stall != 0 &&
                                           20 * row.work_after_stall >= run.waits.work_after_stall);
  const bool holds_up_workers = 20 * row.work_after >= run.elapsed();
  // MPI's own threads poll while all ranks spin in its calls, which looks like a stall.
  const bool is_of_mpi = !run.job.ranks.empty() && row.why.detail == stop_detail::poll;
  return std::max(
      ends_stalls && !is_of_mpi ? static_cast<double>(std::min(row.stalled, run.waits.stalled)) : 0,
      holds_up_workers ? found.share_of_idle_cores(row.unwoken) : 0);
}

inline void find_input_output(findings& found) {
  const run_figures& run = found.run();
  if (!run.kernel) return;
  // Waits overlap, and no time is blamed twice.
  const std::uint64_t busiest = run.kernel->threads.empty() ? 0 : run.kernel->threads.front().cpu;
  double unblamed = static_cast<double>(run.elapsed()) -
                    std::max(ratio(*run.work, found.engines()),
                             static_cast<double>(std::min(busiest, *run.work)));
  for (const wait_figures& row : run.waits.rows) {
    if (!row.why.is_for_outside_world()) continue;
    const bool is_disk = row.why.detail == stop_detail::disk;
    const bool is_input = row.why.status == stop_status::read;
    std::string_view awaited = is_input ? "input" : "room for output";
    std::string_view remedy = is_input ? "Speed up whatever supplies it, or read ahead meanwhile."
                                       : "Speed up whatever takes it, or write less.";
    if (is_input && run.is_server) {
      awaited = "its clients";
      remedy = "This server is not the bottleneck. To see what limits it, give it more load.";
    }
    if (is_disk) {
      awaited = "the disk";
      remedy = "Sync less often or in batches, or use a faster disk.";
    }
    const double lost = std::min(time_lost_to(row, found), unblamed);
    const bool has_place = row.place->index != 0;
    if (found.add(lost, {.kind = "io",
                         .place = has_place ? row.place : nullptr,
                         .example = row.longest.window,
                         .text = fmt::format(
                             "Cores stand idle while the program waits for {}{}: {} in {} wait{}.",
                             awaited, has_place ? " at " + row.place->name.described() : "",
                             brief_time(row.unwoken), with_commas(row.wait.count),
                             row.wait.count == 1 ? "" : "s"),
                         .remedy = std::string(remedy)}))
      unblamed -= lost;
  }
}

} // namespace tscope::eventlog
