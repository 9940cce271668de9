// task_graph: conjunctions whose conjuncts are threads, as OpenMP's regions are.
#include "analysis/metrics/task_graph.hpp"

#include <utility>

namespace tscope::eventlog {

void task_graph::begin_conjunct(std::uint16_t engine_number, std::uint64_t id, std::uint64_t now) {
  conjunction* open = conjunctions_.find(id);
  if (open == nullptr) return;
  context& self = caught_up(engine_number, now);
  has_teams_ = open->place->is_of_team = true;
  const bool is_in_it = self.part.conjunction == id;
  open->team.members += is_in_it && self.part.is_between ? 0 : 1;
  self.ran_before_round = self.ran;
  self.is_at_barrier = false;
  // The owner's conjunct began with the conjunction, and so far has gathered the team.
  if (is_in_it && !self.part.is_between && self.number == open->owner)
    open->place->figures.conjunctions.solo_work += self.part.work;
  else
    begin_elsewhere(self, open->start, open->scope,
                    {.place = open->place, .conjunction = id, .began_at = now});
}

void task_graph::wait_at_barrier(const context& self) {
  if (conjunction* open = conjunctions_.find(self.part.conjunction))
    open->team.barrier = self.wait_site;
}

/// OpenMP's `single` and `master` are known by their shape, since GCC reports neither in full.
void task_graph::end_round(context& self, std::uint64_t gate) {
  constexpr std::uint64_t solo_factor = 20;
  conjunction* open = conjunctions_.find(self.part.conjunction);
  if (open == nullptr) return;
  self.is_at_barrier = true;
  round& team = open->team;
  if (team.gate != gate) team = {.gate = gate, .members = team.members};
  const std::uint64_t own = self.ran - std::exchange(self.ran_before_round, self.ran);
  const bool is_last = ++team.arrived == team.members && team.members > 1;
  const bool is_solo = is_last && own > solo_factor * team.work;
  team.work += own;
  conjunction_figures& figures = open->place->figures.conjunctions;
  if (is_solo)
    figures.solo_work += own;
  else if (is_last && team.barrier != nullptr)
    figures.excess_by_barrier[team.barrier->index] += own - std::min(team.work / team.members, own);
  serial_.end_round(is_solo ? open->place : nullptr, team.barrier);
}

} // namespace tscope::eventlog
