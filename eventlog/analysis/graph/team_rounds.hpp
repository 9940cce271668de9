// Conjunctions whose conjuncts are threads, as OpenMP's regions are, and their rounds from barrier
// to barrier.
#pragma once

#include "analysis/graph/fork_edges.hpp"

namespace tscope::eventlog::graph {

/// It must see each transition before the makers of edges do.
template <class Consumer> class team_rounds {
public:
  team_rounds(strands<Consumer>& contexts, const fork_edges<Consumer>& forks)
      : strands_(&contexts), forks_(&forks) {}

  void on(instant at, conjunct_began began) {
    conjunction* region = forks_->find(began.id);
    if (region == nullptr) return;
    context& self = strands_->caught_up(at);
    region->place->is_of_team = true;
    const bool is_in_it = self.part.conjunction_id == began.id;
    const bool was_member = is_in_it && self.part.is_between;
    if (!was_member) ++region->round.members;
    self.ran_before_round = self.ran;
    self.is_at_barrier = false;
    // The owner's conjunct began with the conjunction, and so far has gathered the team.
    if (is_in_it && !was_member && self.number == region->owner_number)
      strands_->emit(team_gathered{region->place, self.part.work});
    else
      strands_->begin_elsewhere(
          self, region->fork, region->scope,
          {.place = region->place, .conjunction_id = began.id, .began_at = at.time});
  }

  void on(instant /*at*/, const context_changed& changed) {
    const stop_reason why = changed.context->why;
    if (changed.from != context_state::running || why.detail != stop_detail::barrier ||
        why.is_finished())
      return;
    const context& self = strands_->record_of(*changed.context);
    if (conjunction* region = forks_->find(self.part.conjunction_id))
      region->round.barrier = self.wait_site;
  }

  void on(instant at, gate_reached reached) {
    if (is_member(strands_->acting(at.engine))) arrive(strands_->caught_up(at), reached.id);
  }

  void on(instant at, gate_passed /*passed*/) { strands_->acting(at.engine).is_at_barrier = false; }

  /// A region's last barrier needs no gate, since the conjunction's end joins the same work.
  void on(instant at, conjunct_ended ended) {
    const context& self = strands_->acting(at.engine);
    if (is_member(self) && self.part.conjunction_id == ended.id && !self.part.is_between &&
        !self.is_at_barrier)
      arrive(strands_->caught_up(at), ended.id);
  }

private:
  static bool is_member(const context& self) {
    return self.part.place->is_of_team && !self.part.is_task;
  }

  /// OpenMP's `single` and `master` are known by their shape, since GCC reports neither in full.
  void arrive(context& self, std::uint64_t gate_id) {
    constexpr std::uint64_t solo_factor = 20;
    conjunction* region = forks_->find(self.part.conjunction_id);
    if (region == nullptr) return;
    team_round& round = region->round;
    if (round.gate_id != gate_id) round = {.gate_id = gate_id, .members = round.members};

    const std::uint64_t own = self.ran - self.ran_before_round;
    self.ran_before_round = self.ran;
    self.is_at_barrier = true;
    ++round.arrived;
    const bool is_last = round.arrived == round.members && round.members > 1;
    const bool is_solo = is_last && own > solo_factor * round.work;
    round.work += own;

    member_arrived arrival{region->place, round.barrier, own, is_solo, std::nullopt};
    if (is_last && !is_solo) arrival.excess = own - std::min(round.work / round.members, own);
    strands_->emit(arrival);
  }

  strands<Consumer>* strands_;
  const fork_edges<Consumer>* forks_;
};

} // namespace tscope::eventlog::graph
