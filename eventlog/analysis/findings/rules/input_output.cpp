// Waiting for a disk, a pipe or the network.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// An idle helper waits all the time too. What tells it apart is that little follows its waits.
double time_lost_to(const wait_figures& row, const findings& found) {
  const run_figures& run = found.run();
  const bool ends_stalls = row.is_last || ratio(row.work_after_stall, run.waits.work_after_stall) >=
                                              threshold::worth_naming;
  const bool holds_up_workers = run.share_of_run(row.work_after) >= threshold::worth_naming;
  // MPI's own threads poll while all ranks spin in its calls, which looks like a stall.
  const bool is_of_mpi = !run.job.ranks.empty() && row.why.detail == stop_detail::poll;
  return std::max(
      ends_stalls && !is_of_mpi ? static_cast<double>(std::min(row.stalled, run.waits.stalled)) : 0,
      holds_up_workers
          ? std::min(found.share_of_idle_cores(row.unwoken_of_workers), found.idle_time())
          : 0);
}

/// What it waits for, and the remedy.
std::pair<std::string_view, std::string_view> words_for(const wait_figures& row,
                                                        const run_figures& run) {
  if (row.why.detail == stop_detail::disk)
    return {"the disk", "Sync less often or in batches, or use a faster disk."};
  if (row.why.detail == stop_detail::client)
    return {"its clients",
            "This server is not the bottleneck. To see what limits it, give it more load."};
  const bool is_input = row.why.status == stop_status::read;
  const std::string_view awaited = is_input ? "input" : "room for output";
  if (ratio(row.outside, row.unwoken) < threshold::most)
    return {
        awaited,
        "The log cannot tell whether its own threads end these waits, or the outside world does."};
  if (!is_input) return {awaited, "Speed up whatever takes it, or write less."};
  // A poll may be for anything, and before format 3 so may a read.
  if (run.is_server && (row.why.detail == stop_detail::poll || !run.tells_clients))
    return {"its clients or other input",
            "If it is the clients, give this server more load to see what limits it."};
  return {awaited, "Speed up whatever supplies it, or read ahead meanwhile."};
}

void find_input_output(findings& found) {
  const run_figures& run = found.run();
  if (!run.kernel || !run.work) return;
  // Waits overlap, and no time is blamed twice. One with no wake-up includes the wait for a CPU.
  const thread_figures busiest =
      run.kernel->threads.empty() ? thread_figures() : run.kernel->threads.front();
  double unblamed =
      static_cast<double>(run.elapsed()) -
      std::max(ratio(*run.work, found.engines()),
               static_cast<double>(std::min(busiest.cpu, *run.work) + busiest.runnable));
  for (const wait_figures& row : run.waits.rows) {
    if (!row.why.is_for_outside_world()) continue;
    const auto [awaited, remedy] = words_for(row, run);
    const double lost = std::min(time_lost_to(row, found), unblamed);
    if (found.add(lost, {.kind = "io",
                         .place = row.place->index != 0 ? row.place : nullptr,
                         .example = row.longest.window,
                         .text = fmt::format(
                             "Cores stand idle while the program waits for {}{}: {} in {} wait{}.",
                             awaited, at_site(*row.place), brief_time(row.unwoken),
                             with_commas(row.wait.count), row.wait.count == 1 ? "" : "s"),
                         .remedy = std::string(remedy)}))
      unblamed -= lost;
  }
}

} // namespace

const rule rules::input_output{generality::pattern, find_input_output};

} // namespace tscope::eventlog
