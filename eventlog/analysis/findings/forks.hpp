// What several findings say or assume of conjunctions and teams.
#pragma once

#include "timeline/sites/sites.hpp"
#include "timeline/thresholds.hpp"

namespace tscope::eventlog {

/// What a fork and join cost at this site, as a multiple of a spark's.
inline double cost_factor_of(const site& place) {
  return place.is_of_team ? threshold::cost_of_a_region : 1;
}

inline bool has_small_conjuncts(const site& place) {
  const std::uint64_t count = place.figures.conjuncts.size.count;
  return count != 0 &&
         ratio(place.figures.own_work, count) < threshold::small_task * cost_factor_of(place);
}

/// A sentence to append, where that says more than the region's own place.
inline std::string waiting_at(const site& team, const site* barrier) {
  if (barrier == nullptr || barrier->index == 0) return "";
  if (barrier != &team) return " The team waits for it at " + barrier->name.described() + ".";
  const bool has_others = team.figures.conjunctions.excess_by_barrier.size() > 1;
  return has_others ? " The team waits for it at the region's end." : "";
}

} // namespace tscope::eventlog
