// The figures of conjunctions, conjuncts and tasks, by their site.
#pragma once

#include "analysis/meters/site_tally.hpp"
#include "timeline/graph/signals.hpp"

namespace tscope::eventlog {

class site_meter {
public:
  static void on(const graph::strand& work) {
    if (!work.has_folded_forks()) work.place->figures.own_work += work.cpu_time;
  }

  static void on(const graph::state_changed& changed) {
    site& place = *changed.of->part.place;
    if (level* before = level_of(place, changed.from)) before->fall();
    if (level* after = level_of(place, changed.of->state)) after->rise();
  }

  static void on(const graph::place_changed& changed) {
    if (level* before = level_of(*changed.of->part.place, changed.of->state)) before->fall();
    if (level* after = level_of(*changed.to, changed.of->state)) after->rise();
  }

  static void on(const graph::piece_ended& ended) {
    const graph::piece& part = ended.of->part;
    conjunct_figures& figures = part.place->figures.conjuncts;
    figures.size.add(part.work);
    figures.sizes.add(part.work);
    figures.blocked += part.blocked;
    figures.runnable += part.runnable;
    if (part.is_task) figures.longest.offer(part.began_at, ended.time);
  }

  void on(const graph::conjunction_opened& began) {
    if (began.opened->slot >= ends_.size()) ends_.resize(began.opened->slot + 1);
    ends_[began.opened->slot].clear();
  }

  void on(const graph::conjunct_joined& joined) {
    ends_[joined.into->slot].add(joined.by->part.place, joined.time);
  }

  void on(const graph::conjunction_closed& ended) {
    const graph::conjunction& closed = *ended.closed;
    const std::uint64_t now = ended.at.time;
    ends_[closed.slot].drain(now, 0, [](site& place, std::uint64_t, std::uint64_t total) {
      place.figures.conjuncts.until_join += total;
    });
    conjunction_figures& figures = closed.place->figures.conjunctions;
    figures.duration.add(now - closed.began_at);
    if (ended.at.engine == closed.engine) ++figures.ended_at_home;
    if (!closed.is_outermost) return;
    ++figures.outermost;
    figures.outermost_duration += now - closed.began_at;
    figures.work += closed.work;
    figures.longest.offer(closed.began_at, now);
  }

  static void on(graph::spark_offered offer) { count_spark(*offer.offered->place); }

  static void on(graph::spark_placed moved) {
    // It may have been offered before the window.
    std::uint64_t& sparks = moved.assumed->figures.conjuncts.sparks;
    if (sparks != 0) --sparks;
    moved.assumed->runnable.fall();
    count_spark(*moved.placed->place);
  }

  static void on(const graph::spark_ended& taken) {
    site& place = *taken.ended->place;
    place.figures.conjuncts.as_spark += taken.at.time - taken.ended->created_at;
    if (taken.fate == graph::spark_fate::stolen) ++place.figures.conjuncts.stolen;
    place.runnable.fall();
  }

  static void on(graph::team_gathered gathered) {
    gathered.team->figures.conjunctions.solo_work += gathered.work;
  }

  static void on(const graph::member_arrived& arrival) {
    conjunction_figures& figures = arrival.region->place->figures.conjunctions;
    if (arrival.is_solo) figures.solo_work += arrival.work;
    if (arrival.excess && arrival.barrier != nullptr)
      figures.excess_by_barrier[arrival.barrier->index] += *arrival.excess;
  }

private:
  static level* level_of(site& place, context_state state) {
    if (state == context_state::running) return &place.running;
    return state == context_state::runnable ? &place.runnable : nullptr;
  }

  static void count_spark(site& place) {
    ++place.figures.conjuncts.sparks;
    place.runnable.rise();
  }

  /// When the conjuncts of each open conjunction ended, by its slot.
  std::vector<site_tally> ends_;
};

} // namespace tscope::eventlog
