// What the findings and the limit need to know of each region's loops.
#include "analysis/forecast/parts.hpp"

namespace tscope::eventlog {

void advise_on_loops(replayed_run& replayed, forecast& ahead) {
  constexpr std::size_t most_tried = 3;
  struct region_sums {
    double longest = 0;
    double excess = 0;
  };
  const replay::step_graph& graph = replayed.run().steps;
  std::map<std::uint32_t, region_sums> by_region;
  for (const replay::loop& each : graph.loops) {
    double shared = 0;
    double most = 0;
    for (const replay::member_work& member : each.members) {
      shared += member.shared;
      most = std::max(member.shared, most);
    }
    region_sums& sums = by_region[each.region->index];
    if (each.chunks.empty()) sums.excess += most - ratio(shared, each.members.size());
    if (most <= sums.longest) continue;
    sums.longest = most;
    ahead.loops[each.region] = {.is_dynamic = !each.chunks.empty(),
                                .iterations = each.iterations,
                                .likely_iterations = each.likely_iterations(),
                                .threads = each.members.size()};
  }

  std::vector<std::pair<std::uint32_t, region_sums>> ranked(by_region.begin(), by_region.end());
  std::ranges::stable_sort(ranked, std::greater{},
                           [](const auto& each) { return each.second.excess; });
  ranked.resize(std::min(ranked.size(), most_tried));
  for (const auto& [index, sums] : ranked) {
    if (sums.excess <= 0) break;
    const site* region = &(*replayed.run().sites)[index];
    loop_advice& advice = ahead.loops[region];
    const auto cores = static_cast<unsigned>(advice.threads);
    advice.gain = ratio(replayed.time_on(cores) + replayed.untraced(),
                        replayed.time_on(replayed.as_it_is(), cores, region) + replayed.untraced());
  }
}

} // namespace tscope::eventlog
