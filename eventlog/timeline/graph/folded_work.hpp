// What a folded log says in place of the strands and edges that it leaves out.
#pragma once

#include "timeline/graph/fork_edges.hpp"
#include "timeline/graph/sync_edges.hpp"

namespace tscope::eventlog::graph {

template <class Consumer> class folded_work {
public:
  folded_work(strands<Consumer>& contexts, fork_edges<Consumer>& forks, sync_edges<Consumer>& syncs)
      : strands_(&contexts), forks_(&forks), syncs_(&syncs) {}

  /// The log does not say in what order it went. It is taken to be waits, forks and own work.
  void on(instant at, const stretch_folded& whole) {
    context& self = strands_->acting(at.engine);
    const bool runs = self.state == context_state::running;
    const stretch_folded shown = runs ? whole.last(at.time - self.since) : whole;
    strands_->note_fold(self);
    strands_->catch_up(self, at.time - shown.length);
    const stretch_folded sums = shown.with_work(strands_->clock().advance(at.engine, shown.work));
    const std::uint64_t work_from = at.time - shown.work;
    const std::uint64_t own_from = work_from + shown.in_sites;
    if (runs && shown.work != shown.length)
      strands_->emit(waits_folded{&self, {at.time - shown.length, work_from}});

    const std::uint64_t own_work = sums.work - sums.in_sites;
    const std::uint64_t span = runs ? sums.span : 0;
    const std::uint64_t own_span = std::min(own_work, span);
    site* const place = sums.in_sites != 0 ? &strands_->sites().by_id(sums.site) : self.part.place;
    const bool is_of_team = sums.in_sites != 0 && place->is_of_team && sums.in_tasks == 0;
    emit_by_scope({&self, work_from, own_from, sums.in_sites, span - own_span, place, self.scope,
                   is_of_team ? folded_part::in_teams : folded_part::in_sites},
                  sums);
    emit_by_scope({&self, own_from, at.time, own_work, own_span, self.part.place, self.scope,
                   folded_part::outside_sites},
                  sums);
    if (!runs) return;
    self.part.work += sums.work - sums.in_tasks;
    self.part.blocked += shown.length - (shown.work - shown.in_tasks);
    self.ran += sums.work - sums.in_tasks;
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

  /// Folded scopes have the same share of it as of the whole stretch.
  void emit_by_scope(strand rest, const stretch_folded& sums) {
    const auto share = [&](std::uint64_t value) {
      return std::min(whole_number(static_cast<double>(value) * ratio(sums.in_scopes, sums.work)),
                      value);
    };
    strand scoped = rest;
    scoped.to = rest.from += share(rest.to - rest.from);
    rest.cpu_time -= scoped.cpu_time = share(rest.cpu_time);
    rest.span -= scoped.span = share(rest.span);
    scoped.has_folded_scope = true;
    if (sums.in_scopes != 0) scoped.scope = &strands_->sites().by_id(sums.scope);
    for (const strand& each : {scoped, rest})
      if (each.from != each.to || each.cpu_time + each.span != 0) strands_->emit(each);
  }

  strands<Consumer>* strands_;
  fork_edges<Consumer>* forks_;
  sync_edges<Consumer>* syncs_;
  node branch_ = no_node;
};

} // namespace tscope::eventlog::graph
