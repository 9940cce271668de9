// The parts of a forecast, one to a file.
#pragma once

#include "analysis/forecast/forecast.hpp"
#include "analysis/forecast/replayed_run.hpp"

namespace tscope::eventlog {

/// Finds what each names, and fills in its kind and work.
replay::faster_work resolve_what_ifs(const run_figures& run, std::vector<what_if>& what_ifs);

void advise_on_loops(replayed_run& replayed, forecast& ahead);
/// After that.
void find_limit(replayed_run& replayed, forecast& ahead);
/// After that. A pool may hide the limit.
void conclude(const replayed_run& replayed, forecast& ahead, bool is_hidden_by_pool);
/// For the run's own cores, unless others are given.
best_repairs find_repairs(replayed_run& replayed, std::optional<unsigned> cores);
void list_assumptions(replayed_run& replayed, forecast& ahead);

/// Null for a step that is in none.
inline std::vector<const replay::loop*> loops_by_step(const replay::step_graph& graph) {
  std::vector<const replay::loop*> loops(graph.steps.size());
  for (const replay::loop& each : graph.loops)
    for (const auto& [member, step] : each.steps) loops[step] = &each;
  return loops;
}

inline bool is_mostly_alone(const replay::loop& round) {
  return std::ranges::any_of(round.members, [](const auto& each) {
    return each.alone > threshold::work_of_an_idle_member * each.shared;
  });
}

/// The site of its main holder.
inline const site* holder_of(const run_figures& run, std::uint32_t lock) {
  const auto found = std::ranges::find(run.locks, lock, &lock_figures::index);
  return found != run.locks.end() ? found->holds.front().place : nullptr;
}

} // namespace tscope::eventlog
