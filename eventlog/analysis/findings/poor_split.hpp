// Work that is split unevenly, or else into too few tasks.
#pragma once

#include "analysis/findings/finding.hpp"
#include "analysis/findings/forks.hpp"
#include "text/units.hpp"

#include <fmt/core.h>

namespace tscope::eventlog {

inline const site* worst_barrier_of(const site& team, const run_figures& run) {
  const auto& excess = team.figures.conjunctions.excess_by_barrier;
  const auto worst =
      std::ranges::max_element(excess, {}, [](const auto& each) { return each.second; });
  return worst != excess.end() ? &(*run.sites)[worst->first] : nullptr;
}

inline void judge_split(const site& place, findings& found) {
  const site_figures& figures = place.figures;
  const conjunction_figures& forks = figures.conjunctions;
  const moments& sizes = figures.conjuncts.size;
  if (figures.critical <= forks.solo_work || sizes.count == 0) return;
  const auto critical = static_cast<double>(figures.critical - forks.solo_work);
  const std::uint64_t work = figures.own_work - forks.solo_work;
  const double parallelism = ratio(work, critical);
  const double enough = findings::enough_slack * found.cores();
  if (parallelism >= enough) return;

  const bool is_task = forks.outermost == 0;
  // A conjunct that only splits again is no piece of its own.
  const double pieces =
      is_task ? static_cast<double>(sizes.count)
              : ratio(sizes.count - (forks.duration.count - forks.outermost), forks.outermost);
  const double rounds = is_task ? 1 : static_cast<double>(forks.outermost);
  const double mean = ratio(work, pieces * rounds);
  const double longest =
      is_task ? std::min(static_cast<double>(sizes.most), critical) : critical / rounds;
  const time_window example = is_task ? figures.conjuncts.longest.window : forks.longest.window;

  if (longest > mean * 4 / 3 && pieces > 1) {
    found.add((longest - mean) * rounds,
              {.kind = "uneven",
               .place = &place,
               .example = example,
               .text = fmt::format(
                   "The {} at {} are uneven: the longest takes {}, against a mean of {}.{}",
                   is_task ? "tasks" : "conjuncts", place.name.described(), brief_time(longest),
                   brief_time(mean), waiting_at(place, worst_barrier_of(place, found.run()))),
               .remedy = place.is_of_team
                             ? "Share the work evenly; in a loop, try schedule(dynamic)."
                             : "Split the work evenly, or split the large ones again."});
  } else if (figures.conjuncts.sparks != 0) {
    found.add(
        critical * (1 - parallelism / enough),
        {.kind = "few_tasks",
         .place = &place,
         .example = example,
         .text = fmt::format("The work at {} comes in too few tasks: {:.3g} of {} each, so it "
                             "cannot use more than {:.3g} cores.",
                             place.name.described(), is_task ? parallelism : pieces,
                             brief_time(mean), std::ceil(parallelism)),
         .remedy = "Split it into several tasks for each core."});
  }
}

/// After the findings of chains and of small tasks, which explain more.
inline void find_poor_splits(findings& found) {
  if (!found.run().span || found.has("future_chain")) return;
  // The thread that makes a team's small tasks only seems to have too large a share.
  const bool has_small_tasks = found.has("small_tasks");
  for (const site* place : found.run().fork_sites())
    if (!has_small_conjuncts(*place) && !(has_small_tasks && place->is_of_team))
      judge_split(*place, found);
}

} // namespace tscope::eventlog
