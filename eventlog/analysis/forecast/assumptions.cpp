// What a forecast assumes.
#include "analysis/forecast/parts.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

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
  if (run.share_of_work(unseen) < threshold::worth_a_finding) return;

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

void list_assumptions(replayed_run& replayed, forecast& ahead) {
  const run_figures& run = replayed.run();
  mention_unseen_loops(run, ahead);
  if (replayed.own_cores() <= 1 && ahead.enough_cores != 1)
    ahead.assumptions.push_back(
        fmt::format("A run on one core may not show the locks that more would contend for{}.",
                    run.steps.teams.largest == 1 && run.span_is == certainty::upper_bound
                        ? ", or that the program keeps its teams small"
                        : ""));
  if (run.steps.is_thinned)
    ahead.assumptions.emplace_back("Parts of this long log stand for the rest.");
  ahead.assumptions.emplace_back(run.has_inspected_samples
                                     ? "Replay takes the work to stay the same on more cores."
                                     : "Without samples, replay takes all work to be useful, and "
                                       "to stay the same on more cores.");
}

} // namespace tscope::eventlog
