// What the steps would take if some work were faster, and if teams had another size.
#pragma once

#include "analysis/replay/step_graph.hpp"

namespace tscope::eventlog::replay {

/// For each index, what its time is multiplied by. A function's includes all that it calls.
struct faster_work {
  std::map<std::uint32_t, double> sites;
  std::map<std::uint32_t, double> threads;
  std::map<std::uint32_t, double> functions;
  std::map<std::uint32_t, double> locks;
};

std::vector<amounts> amounts_with(const step_graph& graph, const faster_work& faster);

struct team_change {
  std::uint64_t size;
  /// Its loops get a dynamic schedule.
  const site* balanced = nullptr;
};

/// Gives the steps of loops the spans that they would have.
void resize_teams(const step_graph& graph, team_change change, std::vector<amounts>& takes);

struct graph_bounds {
  double work = 0;
  double span = 0;
  /// The span if loops were shared as finely as the log allows.
  double finest_span = 0;
  double under_one_lock = 0;
};

graph_bounds bounds_of(const step_graph& graph, std::vector<amounts> takes);

/// The groups of samples that stand for a step's work outside its lock, and under it, or `none`.
std::pair<std::uint32_t, std::uint32_t> sample_groups_of(const step_graph& graph, const step& one);

} // namespace tscope::eventlog::replay
