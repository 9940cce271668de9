#include "analysis/forecast/parts.hpp"

namespace tscope::eventlog {
namespace {

/// The run's own figures, or those of a what-if.
struct limits {
  double work;
  double span;
  /// What no number of cores can take less than.
  double least_time;
};

expectation expect(replayed_run& replayed, unsigned cores, double time, const limits& known) {
  const run_figures& run = replayed.run();
  const auto baseline = static_cast<double>(*run.work);
  const double on_one = replayed.time_on(1);
  const double most = ratio(baseline, std::max(known.work / cores, known.least_time));
  const double speedup = std::min(ratio(on_one, time), most);
  std::optional<double> least;
  if (run.has_least_speedup)
    least = std::min(ratio(baseline, known.work / cores + known.span), speedup);
  return {cores, ratio(on_one, speedup) + replayed.untraced(), speedup, least, most};
}

/// A thinned graph has only nearly the run's figures, so it gives their change.
what_if_outcome outcome_of(replayed_run& replayed, const replay::faster_work& faster,
                           const std::vector<unsigned>& core_counts) {
  const run_figures& run = replayed.run();
  const replayed_run::timing takes = replay::amounts_with(run.steps, faster);
  const replay::graph_bounds before = replay::bounds_of(run.steps, replayed.as_it_is());
  const replay::graph_bounds after = replay::bounds_of(run.steps, takes);
  const double of_span = ratio(*run.span, before.span);
  const limits known{static_cast<double>(*run.work) * ratio(after.work, before.work),
                     after.span * of_span,
                     std::max(after.finest_span * of_span,
                              static_cast<double>(run.work_under_lock()) *
                                  ratio(after.under_one_lock, before.under_one_lock))};
  const auto time_here = [&](const replayed_run::timing& each) {
    return replayed.time_as_recorded(each, replayed.own_cores()) + replayed.untraced();
  };
  what_if_outcome outcome{
      known.work, known.span, ratio(time_here(replayed.as_it_is()), time_here(takes)), {}};
  for (const unsigned cores : core_counts)
    outcome.by_cores.push_back(expect(replayed, cores, replayed.time_on(takes, cores), known));
  return outcome;
}

} // namespace

std::optional<forecast> forecast_of(const run_figures& run, forecast_request& request) {
  const replay::faster_work faster = resolve_what_ifs(run, request.what_ifs);
  if (!run.parallelism()) return std::nullopt;
  replayed_run replayed(run);
  forecast ahead;
  const limits known{static_cast<double>(*run.work), static_cast<double>(*run.span),
                     std::max(run.finest_span, static_cast<double>(run.work_under_lock()))};
  for (const unsigned cores : request.core_counts)
    ahead.by_cores.push_back(expect(replayed, cores, replayed.time_on(cores), known));
  ahead.most_tried = std::max(std::ranges::max(request.core_counts), usual_core_counts.back());
  advise_on_loops(replayed, ahead);
  find_limit(replayed, ahead);
  find_repairs(replayed, ahead);
  judge_soundness(replayed, ahead);
  if (!request.what_ifs.empty()) ahead.changed = outcome_of(replayed, faster, request.core_counts);
  return ahead;
}

} // namespace tscope::eventlog
