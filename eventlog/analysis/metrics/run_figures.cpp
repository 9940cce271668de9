#include "analysis/metrics/run_figures.hpp"

namespace tscope::eventlog {
namespace {

/// Those that `count` finds in use, by `weight`, heaviest first.
template <class Count, class Weight>
std::vector<const site*> ranked(const std::deque<site>& sites, Count count, Weight weight) {
  std::vector<const site*> chosen;
  for (const site& each : sites)
    if (count(each) != 0) chosen.push_back(&each);
  std::ranges::stable_sort(chosen, std::greater{}, [&](const site* each) { return weight(*each); });
  return chosen;
}

speedup_range speedup_on(double cores, double work, double span, double least_span,
                         double baseline) {
  return {ratio(baseline, work / cores + span),
          ratio(baseline, std::max(work / cores, least_span))};
}

} // namespace

speedup_range run_figures::speedup(unsigned cores) const {
  return speedup_on(cores, static_cast<double>(*work), static_cast<double>(*span), path.least,
                    static_cast<double>(*work));
}

speedup_range run_figures::what_if_speedup(unsigned cores) const {
  return speedup_on(cores, path.what_if_work, path.what_if_length, path.what_if_least,
                    static_cast<double>(*work));
}

/// Serial code takes its own time, and the rest as long as its work or its span allows. Where the
/// critical path moves, what it has outside conjunctions is taken to stay.
double run_figures::what_if_gain() const {
  const auto time_for = [this](double whole_work, double whole_span, double alone) {
    return alone +
           std::max((whole_work - alone) / static_cast<double>(engines()), whole_span - alone);
  };
  const bool has_forks = !fork_sites().empty();
  const double now = time_for(static_cast<double>(*work), static_cast<double>(*span),
                              has_forks ? static_cast<double>(sites->front().figures.critical) : 0);
  const double then =
      time_for(path.what_if_work, path.what_if_length, has_forks ? path.what_if_serial : 0);
  // What the model does not explain, such as start-up, stays as it is.
  const double rest = std::max(static_cast<double>(elapsed()) - now, 0.0);
  return ratio(now + rest, then + rest);
}

std::optional<double> run_figures::speedup_limit_of_gc() const {
  return gc.pauses.total != 0
             ? std::optional(ratio(work.value_or(0) + gc.pauses.total, gc.pauses.total))
             : std::nullopt;
}

engine_figures run_figures::all_engines() const {
  engine_figures all;
  for (const engine_figures& each : use.engines) {
    std::ranges::transform(all.budget.times, each.budget.times, all.budget.times.begin(),
                           std::plus{});
    all.runs += each.runs;
    all.steals += each.steals;
    all.searches += each.searches;
    all.successful_searches += each.successful_searches;
  }
  return all;
}

std::vector<const site*> run_figures::critical_sites() const {
  const auto critical = [this](const site& each) { return span ? each.figures.critical : 0; };
  return ranked(*sites, critical, critical);
}

std::vector<const site*> run_figures::fork_sites() const {
  return ranked(
      *sites, [](const site& each) { return each.index != 0 ? each.count() : 0; },
      [](const site& each) { return each.work(); });
}

std::vector<const site*> run_figures::future_sites() const {
  return ranked(
      *sites,
      [](const site& each) { return each.figures.futures.count + each.figures.futures.reads; },
      [](const site& each) { return each.figures.futures.blocked; });
}

std::vector<const site*> run_figures::scope_sites() const {
  return ranked(
      *sites, [](const site& each) { return each.figures.scopes.duration.count; },
      [](const site& each) { return each.figures.own_in_scope; });
}

std::vector<const site*> run_figures::lock_sites() const {
  return ranked(
      *sites, [](const site& each) { return each.figures.lock_waits.count; },
      [](const site& each) { return each.figures.lock_waits.total; });
}

} // namespace tscope::eventlog
