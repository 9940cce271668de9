// Conjunctions whose conjuncts are threads, as OpenMP's regions are, and their rounds from barrier
// to barrier.
#pragma once

#include "timeline/graph/fork_edges.hpp"

namespace tscope::eventlog::graph {

/// It must see each transition before the makers of edges do.
template <class Consumer> class team_rounds {
public:
  team_rounds(strands<Consumer>& contexts, fork_edges<Consumer>& forks, bool shows_sections)
      : strands_(&contexts), forks_(&forks), shows_sections_(shows_sections) {}

  void on(instant at, conjunct_began began) {
    conjunction* region = forks_->find(began.id);
    if (region == nullptr) return;
    context& self = strands_->caught_up(at);
    region->place->is_of_team = has_teams_ = true;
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
    // One that comes back from what seemed the last barrier has yet to pass it.
    if (!was_member) strands_->emit(round_began{&self, region});
  }

  void on(instant at, const work_share_began& began) {
    const context& self = strands_->caught_up(at);
    conjunction* region = region_of(self);
    if (region == nullptr) return;
    if (is_loop(began.kind)) region->contents.has_loop = true;
    if (is_for_one_thread(began.kind)) region->contents.section_by = self.number;
    strands_->emit(in_round<work_share_began>{&self, region, began});
  }

  void on(instant at, const chunks_run& chunks) {
    const context& self = strands_->caught_up(at);
    if (const conjunction* region = region_of(self))
      strands_->emit(in_round<chunks_run>{&self, region, chunks});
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

  void on(instant at, gate_passed passed) {
    context& self = strands_->acting(at.engine);
    self.is_at_barrier = false;
    conjunction* region = region_of(self);
    if (region == nullptr) return;
    if (passed.id == region->round.gate_id && !std::exchange(region->round.has_ended, true)) {
      strands_->emit(round_ended{region});
      region->contents = {.is_first = false};
    }
    strands_->emit(round_began{&strands_->caught_up(at), region});
  }

  void on(instant /*at*/, conjunction_ended ended) {
    if (!has_teams_) return;
    if (const conjunction* region = forks_->find(ended.id);
        region != nullptr && region->place->is_of_team)
      strands_->emit(round_ended{region});
  }

  /// A region's last barrier needs no gate, since the conjunction's end joins the same work.
  void on(instant at, conjunct_ended ended) {
    const context& self = strands_->acting(at.engine);
    if (is_member(self) && self.part.conjunction_id == ended.id && !self.part.is_between &&
        !self.is_at_barrier)
      arrive(strands_->caught_up(at), ended.id);
  }

  /// As if all members ended their parts at that time.
  void end_regions(std::uint64_t time) {
    for (context& each : strands_->contexts()) {
      if (each.state == context_state::gone || each.number == 0 || !is_member(each) ||
          each.part.is_between)
        continue;
      strands_->catch_up(each, time);
      forks_->end_conjunct({time, each.engine}, each, {each.part.conjunction_id});
    }
    for (const std::uint64_t id : forks_->open_regions()) {
      const instant at{time, forks_->find(id)->engine};
      on(at, conjunction_ended{id});
      forks_->on(at, conjunction_ended{id});
    }
  }

private:
  static bool is_member(const context& self) {
    return self.part.place->is_of_team && !self.part.is_task;
  }

  conjunction* region_of(const context& self) const {
    return is_member(self) ? forks_->find(self.part.conjunction_id) : nullptr;
  }

  /// GCC reports neither `master` nor a static loop. A region that is all one round is seldom the
  /// former, since the team would be of no use.
  [[nodiscard]] bool may_be_section(const context& self, const conjunction& region) const {
    const round_contents& known = region.contents;
    if (!shows_sections_ || known.section_by == self.number) return true;
    const bool is_only_round = known.is_first && self.part.conjunction_id == region.round.gate_id;
    return !known.has_loop && self.number == region.owner_number && !is_only_round;
  }

  void arrive(context& self, std::uint64_t gate_id) {
    conjunction* region = forks_->find(self.part.conjunction_id);
    if (region == nullptr) return;
    team_round& round = region->round;
    if (round.gate_id != gate_id) round = {.gate_id = gate_id, .members = round.members};

    const std::uint64_t own = self.ran - self.ran_before_round;
    self.ran_before_round = self.ran;
    self.is_at_barrier = true;
    ++round.arrived;
    const bool is_last = round.arrived == round.members && round.members > 1;
    const bool is_solo = is_last && own != 0 &&
                         ratio(round.work, own) < threshold::work_of_an_idle_member &&
                         may_be_section(self, *region);
    round.work += own;

    member_arrived arrival{&self, region, round.barrier, own, is_solo, std::nullopt};
    if (is_last && !is_solo) arrival.excess = own - std::min(round.work / round.members, own);
    strands_->emit(arrival);
  }

  strands<Consumer>* strands_;
  fork_edges<Consumer>* forks_;
  bool shows_sections_;
  bool has_teams_ = false;
};

} // namespace tscope::eventlog::graph
