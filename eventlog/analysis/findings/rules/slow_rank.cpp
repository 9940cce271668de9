// MPI's ranks wait for the slowest of them, for each other in turn, or for their messages to
// travel.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// Of all its threads.
samples_by_function samples_of(const run_figures& run, const named_thread& first) {
  samples_by_function samples;
  for (const named_thread& each : run.threads)
    if (&each == &first ||
        (each.pid != 0 && each.pid == first.pid && is_of_same_log(each.id, first.id)))
      add_samples(samples, each.samples);
  return samples;
}

std::uint64_t time_for_others(const wait_figures& row) {
  std::uint64_t sum = 0;
  for (const auto& [cause, time] : row.causes) sum += time;
  return std::min(sum, row.wait.total);
}

std::uint64_t time_for_itself(const wait_figures& row) {
  return row.wait.total - time_for_others(row);
}

/// Among the waits between MPI's start and its end. Null if there are none.
template <class Time> const wait_figures* wait_with_most(const run_figures& run, Time time_of) {
  const wait_figures* found = nullptr;
  for (const wait_figures& row : run.waits.rows)
    if ((row.why.mpi() || row.has_messages) && !row.why.is_start_or_end_of_mpi() &&
        (found == nullptr || time_of(row) > time_of(*found)))
      found = &row;
  return found;
}

std::string call_of(const wait_figures& row, const run_figures& run) {
  return (row.why == spinning ? "a loop of tests" : std::string(run.reason_of(row))) +
         at_site(*row.place);
}

/// `share` is of the job, which may be far shorter than the run.
void add_at(findings& found, const wait_figures& row, double at_stake, double share, finding its) {
  const run_figures& run = found.run();
  its.place = row.place->index != 0 ? row.place : nullptr;
  its.example = row.longest.window;
  found.add(at_stake, std::move(its), share * ratio(run.job.elapsed(), run.elapsed()));
}

/// It comes before any other, since the log does not show when a rank in a call has lost its CPU.
std::string remedy_for(const run_figures& run, std::string with_own_cpus) {
  const bool lacks_cpus =
      ratio(run.job.waiting_for_cpu(), run.job.slowest().useful) > threshold::worth_a_finding ||
      static_cast<double>(run.job.ranks.size()) > run.cores();
  return lacks_cpus
             ? "They also wait for CPUs, and so for each other. Give each rank a CPU of its own."
             : std::move(with_own_cpus);
}

void find_imbalance(findings& found, const wait_figures& row) {
  const run_figures& run = found.run();
  const rank_figures& slowest = run.job.slowest();
  add_at(found, row, static_cast<double>(slowest.useful) - run.job.mean_useful(),
         threshold::worth_a_finding,
         {.kind = "rank",
          .text = fmt::format(
              "Rank {} holds the others back: its useful time is {}, against a mean "
              "of {}.{} The ranks wait most in {}.",
              slowest.rank, brief_time(slowest.useful), brief_time(run.job.mean_useful()),
              named_functions(" It runs", samples_of(run, run.threads[slowest.thread])),
              call_of(row, run)),
          .remedy = "Share the work evenly among the ranks.",
          .thread = run.threads[slowest.thread].name});
}

void find_late_senders(findings& found) {
  const run_figures& run = found.run();
  const rank_figures& slowest = run.job.slowest();
  const wait_figures& row = *wait_with_most(run, time_for_others);
  const auto late = std::ranges::find_if(
      row.causes, [](const auto& each) { return each.first.thread != thread_table::nobody; });
  if (late == row.causes.end()) return;
  const named_thread& sender = run.threads[late->first.thread];
  add_at(
      found, row, static_cast<double>(slowest.for_others), 2 * threshold::worth_a_finding,
      {.kind = "late_sender",
       .text = fmt::format("The ranks wait for each other's results. Even the busiest waits {} for "
                           "other ranks, against {} for messages to travel. "
                           "They wait most in {}: {}, of which {} is for {}.{}",
                           found.of_run(slowest.for_others), brief_time(slowest.in_transfer),
                           call_of(row, run), brief_time(time_for_others(row)),
                           percentage(ratio(late->second, time_for_others(row))), sender.name,
                           named_functions(" That runs", samples_of(run, sender))),
       .remedy = remedy_for(run, "Faster messages will not help. Send results sooner, even out "
                                 "each step, or give the ranks other work to do while they wait."),
       .thread = sender.name});
}

void find_slow_transfers(findings& found) {
  const run_figures& run = found.run();
  const rank_figures& slowest = run.job.slowest();
  const wait_figures& row = *wait_with_most(run, time_for_itself);
  const std::uint64_t time = slowest.in_mpi - slowest.for_others;
  finding its{.kind = "communication", .text = {}, .remedy = {}};
  if (ratio(slowest.in_files, time) >= threshold::most) {
    its.kind = "io";
    its.text = fmt::format("The busiest rank reads and writes files for {}, most of all in {}.",
                           found.of_run(slowest.in_files), call_of(row, run));
    its.remedy = "Write less or in larger pieces, or go on working meanwhile.";
  } else if (run.job.ranks.size() == 1) {
    its.text = fmt::format("This rank is in MPI for {}, most of all in {}.", found.of_run(time),
                           call_of(row, run));
    its.remedy = "To see for whom it waits, join all the ranks' logs with ts-merge.";
  } else if (ratio(slowest.in_transfer, time) >= threshold::most) {
    its.text = fmt::format("Messages are slow to travel. Even the busiest rank waits {} for those "
                           "that both sides have begun. The ranks do so most in {}, {} times.",
                           found.of_run(slowest.in_transfer), call_of(row, run),
                           with_commas(row.wait.count));
    its.remedy = remedy_for(run, "Send fewer or smaller messages, or work while they travel.");
  } else {
    its.text = fmt::format("Even the busiest rank is in MPI for {}. The ranks wait most in {}.",
                           found.of_run(time), call_of(row, run));
    its.remedy = remedy_for(run, "The log cannot tell whether they wait for messages to travel, or "
                                 "for the ranks that send them.");
  }
  add_at(found, row, static_cast<double>(time), 2 * threshold::worth_a_finding, std::move(its));
}

void find_slow_rank(findings& found) {
  const wait_figures* longest =
      wait_with_most(found.run(), [](const wait_figures& row) { return row.wait.total; });
  if (found.run().job.ranks.empty() || longest == nullptr) return;
  find_imbalance(found, *longest);
  find_late_senders(found);
  find_slow_transfers(found);
}

} // namespace

const rule rules::slow_rank{generality::mechanism, find_slow_rank};

} // namespace tscope::eventlog
