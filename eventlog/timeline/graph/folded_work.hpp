// What a folded log says in place of the strands and edges that it leaves out.
#pragma once

#include "timeline/graph/fork_edges.hpp"
#include "timeline/graph/sync_edges.hpp"

namespace tscope::eventlog::graph {

template <class Consumer> class folded_work {
public:
  folded_work(strands<Consumer>& contexts, fork_edges<Consumer>& forks, sync_edges<Consumer>& syncs)
      : strands_(&contexts), forks_(&forks), syncs_(&syncs) {}

  void on(instant at, const stretch_folded& whole) {
    context& self = strands_->acting(at.engine);
    const bool runs = self.state == context_state::running;
    const stretch_folded shown = runs ? whole.last(at.time - self.since) : whole;
    strands_->catch_up(self, at.time - shown.length);
    const stretch_folded part = shown.with_work(strands_->clock().advance(at.engine, shown.work));
    strands_->emit(folded_strand{&self, at, runs, part, site_if(part.in_sites, part.site),
                                 site_if(part.in_scopes, part.scope)});
    if (!runs) return;
    const std::uint64_t own = part.work - part.in_tasks;
    self.part.work += own;
    self.part.blocked += shown.length - (shown.work - shown.in_tasks);
    self.ran += own;
    self.since = at.time;
  }

  void on(instant at, const arrival_folded& arrival) {
    const context& self = strands_->caught_up(at);
    strands_->emit(edge{edge_kind::fork, self.head, strands_->number(branch_), true});
    strands_->emit(folded_branch{branch_, &strands_->sites().by_id(arrival.site),
                                 in_cpu_time(at, arrival.lead)});
    if (conjunction* open = forks_->find(arrival.target)) {
      open->work += in_cpu_time(at, arrival.work);
      strands_->emit(edge{edge_kind::join, branch_, open->join});
    } else {
      syncs_->arrive(arrival.target, branch_);
    }
    strands_->emit(path_ended{branch_});
  }

  void on(instant at, outermost_folded sums) {
    sums.work = in_cpu_time(at, sums.work);
    sums.span = in_cpu_time(at, sums.span);
    const context& self = strands_->acting(at.engine);
    site& place = strands_->sites().by_id(sums.site);
    const bool is_inside_another =
        sums.kind == folded_kind::scope
            ? std::ranges::find(self.scopes, &place, &open_scope::place) != self.scopes.end()
            : forks_->is_inside(forks_->find(self.part.conjunction_id), place);
    if (!is_inside_another) strands_->emit(summed<outermost_folded>{&place, sums, at.engine});
  }

  void on(instant at, site_folded sums) {
    sums.own_work = in_cpu_time(at, sums.own_work);
    sums.own_in_scope = in_cpu_time(at, sums.own_in_scope);
    site& place = strands_->sites().by_id(sums.site);
    place.is_of_team = place.is_of_team || sums.is_of_team;
    strands_->emit(summed<site_folded>{&place, sums, at.engine});
  }

  void on(instant at, const durations_folded& sums) {
    const context& self = strands_->acting(at.engine);
    site* place = self.scope != nullptr ? self.scope : self.part.place;
    if (sums.site != 0 || sums.kind != folded_kind::lock_wait)
      place = &strands_->sites().by_id(sums.site);
    strands_->emit(summed<durations_folded>{place, sums, at.engine});
  }

private:
  std::uint64_t in_cpu_time(instant at, std::uint64_t length) {
    return strands_->clock().at_present_rate(at.engine, length);
  }

  site* site_if(std::uint64_t work, std::uint32_t id) {
    return work != 0 ? &strands_->sites().by_id(id) : nullptr;
  }

  strands<Consumer>* strands_;
  fork_edges<Consumer>* forks_;
  sync_edges<Consumer>* syncs_;
  node branch_ = no_node;
};

} // namespace tscope::eventlog::graph
