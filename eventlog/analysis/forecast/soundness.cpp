// Why a forecast is rough, and what it assumes.
#include "analysis/forecast/parts.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

/// The CPU time that went to anything but the work may or may not have held it up.
void compare_with_run(replayed_run& replayed, forecast& ahead) {
  constexpr double tolerance = 1.1;
  const run_figures& run = replayed.run();
  const auto time_on = [&](double cores) {
    return replayed.time_as_recorded(replayed.as_it_is(), cores) + replayed.untraced() +
           run.steps.in_tracer;
  };
  ahead.replayed = time_on(replayed.own_cores());
  const auto elapsed = static_cast<double>(run.elapsed());
  double slowest = ahead.replayed;
  if (run.kernel && elapsed > tolerance * slowest) {
    const cpu_figures& kernel = *run.kernel;
    const bool is_crowded = static_cast<double>(run.engines()) > run.cores();
    const std::uint64_t taken = kernel.other_programs.value_or(0) + kernel.tracer +
                                (is_crowded ? kernel.traced.spinning : 0);
    const double left = std::max(run.cores() - ratio(taken, elapsed), run.cores() / 100);
    slowest = time_on(std::min(left, replayed.own_cores()));
  }
  if (ahead.replayed > tolerance * elapsed || elapsed > tolerance * slowest)
    ahead.doubts.push_back(fmt::format("Replay on this run's cores takes {}, and the run took {}.",
                                       brief_time(ahead.replayed), brief_time(run.elapsed())));
}

void doubt_pools(const run_figures& run, forecast& ahead) {
  constexpr std::uint64_t many_jobs = 8;
  if (!run.is_of_threads() || (ahead.limit && ahead.limit->kind == "turns")) return;
  std::map<std::uint32_t, std::uint64_t> jobs;
  for (const held_up& each : run.waits.between_threads) jobs[each.waiter] += each.wake_ups;
  struct pool {
    unsigned threads = 0;
    std::uint64_t jobs = 0;
    std::uint64_t work = 0;
  };
  std::map<std::string, pool> by_kind;
  for (const auto& [thread, count] : jobs) {
    pool& its = by_kind[run.threads[thread].kind];
    its = {its.threads + 1, its.jobs + count, its.work + run.work_of(thread)};
  }
  for (const auto& [kind, its] : by_kind)
    if (its.threads > 1 && its.jobs >= many_jobs && 3 * its.work > *run.work)
      ahead.doubts.push_back(fmt::format(
          "The {} seem to share a queue, and replay keeps each job on the thread that took it.",
          run.several_in_words(its.threads, kind)));
}

void doubt_log(const run_figures& run, forecast& ahead) {
  if (run.span_is == certainty::lower_bound || run.span_is == certainty::approximate)
    ahead.doubts.emplace_back(run.span_is == certainty::lower_bound
                                  ? "The log lacks some edges, so this may be too high."
                                  : "It rests on an approximate span.");
  if (const replay::team_sizes& teams = run.steps.teams;
      teams.asked_for == 0 && teams.largest < teams.cpus && run.span_is == certainty::upper_bound)
    ahead.doubts.push_back(fmt::format(
        "Its teams had only {} of {} CPUs. If the program chose that, they will not grow.",
        teams.largest, teams.cpus));
  if (run.job.ranks.size() == 1 && 20 * run.job.slowest().in_mpi > run.elapsed())
    ahead.doubts.emplace_back("The log lacks the ranks that this one waits for.");
  std::uint64_t for_locks = 0;
  for (const wait_figures& row : run.waits.rows)
    if (row.why.is_lock()) for_locks += row.wait.total;
  for (const lock_figures& each : run.locks) for_locks -= std::min(each.waited, for_locks);
  if (20 * for_locks > run.elapsed())
    ahead.doubts.emplace_back("Replay leaves out the locks whose holders the log lacks.");
  if (run.kernel && 20 * run.kernel->work_outside_engines > *run.work)
    ahead.doubts.push_back(fmt::format("Replay leaves out {} of work that no run in the log holds.",
                                       brief_time(run.kernel->work_outside_engines)));
}

void mention_unseen_loops(const run_figures& run, forecast& ahead) {
  std::map<std::uint32_t, double> by_region;
  double unseen = 0;
  for (const replay::loop& each : run.steps.loops) {
    if (!each.chunks.empty() || !run.steps.teams.would_grow(each.members.size()) ||
        (each.iterations != 0 && each.iterations <= each.members.size()))
      continue;
    double shared = 0;
    double whole = 0;
    for (const replay::member_work& member : each.members) {
      shared += member.shared;
      whole += member.shared + member.alone;
    }
    for (const auto& [member, step] : each.steps) {
      const double work = run.steps.steps[step].takes.work * ratio(shared, whole);
      by_region[each.region->index] += work;
      unseen += work;
    }
  }
  for (const replay::step& each : run.steps.steps)
    if (run.steps.activities[each.activity].folded == replay::folded_part::in_teams &&
        run.steps.teams.would_grow(1))
      unseen += each.takes.work;
  if (10 * unseen < static_cast<double>(*run.work)) return;

  const auto top =
      std::ranges::max_element(by_region, {}, [](const auto& each) { return each.second; });
  const site* region = top != by_region.end() ? &(*run.sites)[top->first] : nullptr;
  const loop_advice advice = ahead.loops.contains(region) ? ahead.loops[region] : loop_advice{};
  std::string assumed = "to have many iterations, even within each part";
  if (advice.iterations != 0) assumed = "to be even within each part";
  if (advice.likely_iterations != 0)
    assumed = fmt::format("to have {} iterations, as only so many threads had work",
                          advice.likely_iterations);
  ahead.assumptions.push_back(
      fmt::format("A static loop shows only each thread's part. {} is taken {}. A run with "
                  "OMP_NUM_THREADS=P on "
                  "this machine would settle that for P cores.",
                  region != nullptr ? "The one at " + region->name.described() : "Each", assumed));
}

} // namespace

void judge_soundness(replayed_run& replayed, forecast& ahead) {
  const run_figures& run = replayed.run();
  doubt_log(run, ahead);
  doubt_pools(run, ahead);
  compare_with_run(replayed, ahead);
  mention_unseen_loops(run, ahead);
  if (replayed.own_cores() <= 1 && ahead.enough_cores != 1)
    ahead.assumptions.push_back(
        fmt::format("A run on one core may not show the locks that more would contend for{}.",
                    run.steps.teams.largest == 1 && run.span_is == certainty::upper_bound
                        ? ", or that the program keeps its teams small"
                        : ""));
  if (run.steps.is_thinned)
    ahead.assumptions.emplace_back("Parts of this long log stand for the rest.");
  ahead.assumptions.emplace_back(
      "Replay leaves out memory bandwidth, false sharing, spinning and kernel contention.");
}

} // namespace tscope::eventlog
