#include "analysis/findings/finding.hpp"
#include "analysis/findings/forks.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

void find_small_tasks(findings& found) {
  const run_figures& run = found.run();
  std::uint64_t all_conjuncts = 0;
  for (const site& each : *run.sites) all_conjuncts += each.figures.conjuncts.size.count;

  for (const site* place : run.fork_sites()) {
    if (!has_small_conjuncts(*place)) continue;
    const std::uint64_t count = place->figures.conjuncts.size.count;
    const double mean = ratio(place->figures.own_work, count);
    const double cost = static_cast<double>(count) *
                        std::min(mean, threshold::cost_of_a_task * cost_factor_of(*place));
    // They are also what keeps the tracer and the runtime busy.
    const double waiting =
        ratio(count, all_conjuncts) *
        ratio(run.budget[engine_state::tracer] + run.use.switching, found.engines());
    const bool is_region = place->is_of_team && place->figures.conjuncts.sparks == 0;
    found.add(
        cost / found.cores() + waiting,
        {.kind = "small_tasks",
         .place = place,
         .example = place->figures.conjunctions.longest.window,
         .text = is_region
                     ? fmt::format("The region at {} is entered {} times, with {} of work for each "
                                   "thread, which is little more than it costs to start and end.",
                                   place->name.described(), with_commas(place->count()),
                                   brief_time(mean))
                     : fmt::format("The {} tasks at {} take {} each, which is little more than it "
                                   "costs to offer and trace one.",
                                   with_commas(count), place->name.described(), brief_time(mean)),
         .remedy = is_region ? "Make a loop further out parallel, or add an if clause."
                             : "Add a cut-off or raise the grain, to 10 us or more."});
  }
}

} // namespace

const rule rules::small_tasks{generality::mechanism, find_small_tasks};

} // namespace tscope::eventlog
