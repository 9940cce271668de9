#include "analysis/forecast/parts.hpp"
#include "analysis/forecast/range.hpp"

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

} // namespace

std::optional<forecast> forecast_of(const run_figures& run, forecast_request& request) {
  const replay::faster_work faster = resolve_what_ifs(run, request.what_ifs);
  if (!run.parallelism()) return std::nullopt;
  replayed_run replayed(run);
  forecast ahead;
  ahead.most_tried = std::max(std::ranges::max(request.core_counts), usual_core_counts.back());
  advise_on_loops(replayed, ahead);
  find_limit(replayed, ahead);

  range_finder ranges(replayed, ahead, slowed_work(run));
  for (const unsigned cores : request.core_counts) ahead.by_cores.push_back(ranges.expect(cores));
  conclude(replayed, ahead, replayed.pool() && !ranges.expect(ahead.most_tried).speedup);

  ahead.best =
      find_repairs(replayed, request.are_counts_chosen ? std::optional(request.core_counts.back())
                                                       : std::nullopt);
  if (ahead.has_unproven_waits) ahead.best.hot_in_vain.reset();
  list_assumptions(replayed, ahead);
  if (!request.what_ifs.empty())
    ahead.changed = outcome_of(replayed, ranges, faster, request.core_counts);
  return ahead;
}

} // namespace tscope::eventlog
