#include "analysis/forecast/parts.hpp"
#include "analysis/forecast/range.hpp"

#include <future>

namespace tscope::eventlog {
namespace {

/// A thinned graph has only nearly the run's figures, so it gives their change.
what_if_outcome outcome_of(replayed_run& replayed, range_finder& ranges,
                           const replay::faster_work& faster,
                           const std::vector<unsigned>& core_counts) {
  const run_figures& run = replayed.run();
  const replayed_run::timing takes = replay::amounts_with(run.steps, faster);
  const replay::graph_bounds before = replay::bounds_of(run.steps, replayed.as_it_is());
  const replay::graph_bounds after = replay::bounds_of(run.steps, takes);
  const double of_span = ratio(*run.span, before.span);
  const double under_one_lock = static_cast<double>(run.work_under_lock()) *
                                ratio(after.under_one_lock, before.under_one_lock);
  const speedup_bounds known{static_cast<double>(*run.work) * ratio(after.work, before.work),
                             after.span * of_span, under_one_lock,
                             std::max(after.finest_span * of_span, under_one_lock)};
  const auto time_here = [&](const replayed_run::timing& each) {
    return replayed.time_as_recorded(each, replayed.own_cores()) + replayed.untraced();
  };
  const double gain = ratio(time_here(replayed.as_it_is()), time_here(takes));
  const double at_best =
      ratio(time_here(ranges.at_best(replayed.as_it_is())), time_here(ranges.at_best(takes)));
  what_if_outcome outcome{known.work, known.span, gain, std::max(at_best, gain), {}};
  for (const unsigned cores : core_counts)
    outcome.by_cores.push_back(ranges.expect(takes, cores, replayed.time_on(takes, cores), known));
  return outcome;
}

/// With every other one of the usual counts replayed.
replayed_run half_replayed(const run_figures& run, std::size_t first) {
  replayed_run replayed(run);
  for (std::size_t index = first; index < usual_core_counts.size(); index += 2)
    replayed.time_on(usual_core_counts[index]);
  return replayed;
}

} // namespace

std::optional<forecast> forecast_of(const run_figures& run, forecast_request& request) {
  const replay::faster_work faster = resolve_what_ifs(run, request.what_ifs);
  if (!run.parallelism()) return std::nullopt;
  // Replays are independent, so a twin takes half of the counts, and the repairs, to another core.
  auto other_half = std::async(half_replayed, std::cref(run), 1);
  replayed_run replayed = half_replayed(run, 0);
  replayed_run twin = other_half.get();
  replayed.take_times_of(twin);
  forecast ahead;
  ahead.most_tried = std::max(std::ranges::max(request.core_counts), usual_core_counts.back());
  auto repairs = std::async([&] {
    return find_repairs(twin, request.are_counts_chosen ? std::optional(request.core_counts.back())
                                                        : std::nullopt);
  });
  advise_on_loops(replayed, ahead);
  find_limit(replayed, ahead);

  range_finder ranges(replayed, ahead, slowed_work(run));
  for (const unsigned cores : request.core_counts) ahead.by_cores.push_back(ranges.expect(cores));
  conclude(replayed, ahead, replayed.pool() && !ranges.expect(ahead.most_tried).speedup);

  ahead.best = repairs.get();
  if (ahead.has_unproven_waits) ahead.best.hot_in_vain.reset();
  list_assumptions(replayed, ahead);
  if (!request.what_ifs.empty())
    ahead.changed = outcome_of(replayed, ranges, faster, request.core_counts);
  return ahead;
}

} // namespace tscope::eventlog
