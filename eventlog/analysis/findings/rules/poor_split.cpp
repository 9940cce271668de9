// Work that is split unevenly, or else into too few tasks.
#include "analysis/findings/finding.hpp"
#include "analysis/findings/forks.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

const char* word_for_pieces_of(const site& place) {
  if (place.is_of_tasks()) return "tasks";
  return place.is_of_team ? "threads' parts of the region" : "conjuncts";
}

const site* worst_barrier_of(const site& team, const run_figures& run) {
  const auto& excess = team.figures.conjunctions.excess_by_barrier;
  const auto worst =
      std::ranges::max_element(excess, {}, [](const auto& each) { return each.second; });
  return worst != excess.end() ? &(*run.sites)[worst->first] : nullptr;
}

std::string remedy_for_uneven(const site& place, const loop_advice& loop) {
  if (!place.is_of_team) return "Split the work evenly, or split the large ones again.";
  if (loop.is_dynamic) return "Give the loop smaller chunks, or start with its longest iterations.";
  if (loop.gain < threshold::within_noise)
    return "Share the work evenly, or split the long iterations.";
  const std::string gain =
      fmt::format("schedule(dynamic) would make the run about {:.2f} times as fast on {} cores",
                  loop.gain, loop.threads);
  if (loop.likely_iterations != 0)
    return fmt::format("If the loop has only {} iteration{}, give it more. Otherwise {}.",
                       loop.likely_iterations, loop.likely_iterations == 1 ? "" : "s", gain);
  return loop.iterations != 0
             ? "Share the work evenly: " + gain + "."
             : "Share the work evenly. In a loop of many iterations, " + gain + ".";
}

void judge_split(const site& place, const loop_advice& loop, findings& found) {
  const site_figures& figures = place.figures;
  const conjunction_figures& forks = figures.conjunctions;
  const moments& sizes = figures.conjuncts.size;
  if (figures.critical <= forks.solo_work || sizes.count == 0) return;
  const auto critical = static_cast<double>(figures.critical - forks.solo_work);
  const std::uint64_t work = figures.own_work - forks.solo_work;
  const double parallelism = ratio(work, critical);
  const double enough = threshold::enough_slack * found.cores();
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

  // Its threads are uneven too, but no schedule would help.
  const auto iterations = static_cast<double>(loop.iterations);
  if (loop.iterations != 0 && iterations < enough && iterations <= std::max(pieces, 2.0) &&
      parallelism * threshold::uneven >= std::min(iterations, pieces)) {
    found.add(std::min(critical, ratio(work, iterations)) * (1 - iterations / enough),
              {.kind = "few_tasks",
               .place = &place,
               .example = example,
               .text = fmt::format("The loop at {} has only {} iteration{}, so it cannot use more "
                                   "cores than that.",
                                   place.name.described(), loop.iterations,
                                   loop.iterations == 1 ? "" : "s"),
               .remedy = "Give it several for each core, as by collapsing it with an inner loop."});
  } else if (longest > mean * threshold::uneven && pieces > 1) {
    found.add((longest - mean) * rounds,
              {.kind = "uneven",
               .place = &place,
               .example = example,
               .text = fmt::format(
                   "The {} at {} are uneven: the longest takes {}, against a mean of {}.{}",
                   word_for_pieces_of(place), place.name.described(), brief_time(longest),
                   brief_time(mean), waiting_at(place, worst_barrier_of(place, found.run()))),
               .remedy = remedy_for_uneven(place, loop)});
  } else if (figures.conjuncts.sparks != 0) {
    found.add(
        critical * (1 - parallelism / enough),
        {.kind = "few_tasks",
         .place = &place,
         .example = example,
         .text = fmt::format("The work at {} comes in too few tasks: {:.3g} of {} each, so it "
                             "cannot use more than {:.3g} cores.",
                             place.name.described(), std::round(is_task ? parallelism : pieces),
                             brief_time(mean), std::ceil(parallelism)),
         .remedy = "Split it into several tasks for each core."});
  }
}

void find_poor_splits(findings& found) {
  if (found.ahead() == nullptr || found.has("future_chain")) return;
  const forecast& ahead = *found.ahead();
  // The thread that makes a team's small tasks only seems to have too large a share.
  const bool has_small_tasks = found.has("small_tasks");
  for (const site* place : found.run().fork_sites())
    if (!has_small_conjuncts(*place) && !(has_small_tasks && place->is_of_team))
      judge_split(*place, ahead.loops.contains(place) ? ahead.loops.at(place) : loop_advice{},
                  found);
}

} // namespace

const rule rules::poor_split{generality::pattern, find_poor_splits};

} // namespace tscope::eventlog
