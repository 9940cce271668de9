// task_graph: conjunctions and sparks.
#include "analysis/metrics/task_graph.hpp"

#include <utility>

namespace tscope::eventlog {
namespace {

std::uint64_t bit_of(const site& place) {
  return std::uint64_t{1} << place.index % 64U;
}

} // namespace

[[gnu::always_inline]] inline void task_graph::enter_piece(context& self, const piece& next) {
  if (next.place != self.part.place &&
      (self.state == phase::running || self.state == phase::runnable)) {
    level site::* const count = self.state == phase::running ? &site::running : &site::runnable;
    (self.part.place->*count).fall();
    (next.place->*count).rise();
  }
  self.part = next;
}

void task_graph::add_time(std::vector<site_times>& all, std::size_t first, site* place,
                          std::uint64_t now) {
  const auto own = std::span(all).subspan(std::min(first, all.size()));
  const auto same = std::ranges::find(own, place, &site_times::place);
  site_times& times = same != own.end() ? *same : all.emplace_back(site_times{place, 0, 0});
  ++times.count;
  times.sum_of_times += now;
}

void task_graph::end_piece(context& self, std::uint64_t now) {
  const piece& ended = self.part;
  conjunct_figures& figures = ended.place->figures.conjuncts;
  figures.size.add(ended.work);
  figures.sizes.add(ended.work);
  figures.blocked += ended.blocked;
  figures.runnable += ended.runnable;
  if (ended.is_task) figures.longest.offer(ended.began_at, now);
  for (; self.sets.size() > ended.first_set; self.sets.pop_back()) {
    const site_times& sets = self.sets.back();
    sets.place->figures.futures.sets_in_conjuncts += sets.count;
    sets.place->figures.futures.set_to_conjunct_end += sets.count * now - sets.sum_of_times;
  }
}

/// What the context did before is no cause of the conjunct that it now starts on.
void task_graph::begin_elsewhere(context& self, const chain& start, site* scope,
                                 const piece& next) {
  figures_.critical_path.join(self.path);
  self.path = start;
  self.inherited_scope = scope;
  if (self.scopes.empty()) self.scope = scope;
  self.has_cause = true;
  enter_piece(self, next);
  self.part.first_set = static_cast<std::uint32_t>(self.sets.size());
}

bool task_graph::is_inside(const conjunction* around, const site& place) const {
  // A log with gaps could make a cycle.
  for (std::size_t left = conjunctions_.size(); around != nullptr && left != 0; --left) {
    if (around->place == &place) return true;
    if ((around->sites_around & bit_of(place)) == 0) break;
    around = conjunctions_.find(around->outer.conjunction);
  }
  return false;
}

void task_graph::begin_conjunction(std::uint16_t engine_number, std::uint64_t id,
                                   std::uint32_t site_id, std::uint64_t now) {
  context& self = caught_up(engine_number, now);
  site& place = sites_->by_id(site_id);
  const conjunction* around = conjunctions_.find(self.part.conjunction);
  if (self.part.place->index == 0) serial_.begin_parallel(place);
  const bool is_outermost = !is_inside(around, place);
  const std::uint64_t sites_around =
      around != nullptr ? around->sites_around | bit_of(*around->place) : 0;
  conjunction* fresh = insert(conjunctions_, id);
  if (fresh == nullptr) return;
  fresh->place = &place;
  fresh->scope = self.scope;
  fresh->began_at = now;
  fresh->work = fresh->conjuncts = fresh->sum_of_ends = 0;
  fresh->sites_around = sites_around;
  fresh->owner = self.number;
  fresh->engine = engine_number;
  fresh->is_outermost = is_outermost;
  fresh->team = {};
  fresh->task_ends.clear();
  fresh->outer = self.part;
  fresh->longest = fresh->start = self.path;
  self.has_just_begun = false;
  enter_piece(self, {.place = &place,
                     .conjunction = id,
                     .began_at = now,
                     .first_set = static_cast<std::uint32_t>(self.sets.size())});
}

void task_graph::end_conjunct(std::uint16_t engine_number, std::uint64_t id, std::uint64_t now) {
  context& self = caught_up(engine_number, now);
  conjunction* open = conjunctions_.find(id);
  if (open == nullptr || self.part.conjunction != id) return;
  // A region's last barrier needs no gate, since the conjunction's end joins the same work.
  if (self.part.place->is_of_team && !self.part.is_task && !self.part.is_between &&
      !self.is_at_barrier)
    end_round(self, id);
  end_piece(self, now);
  open->work += self.part.work;
  if (self.part.place == open->place) [[likely]] {
    ++open->conjuncts;
    open->sum_of_ends += now;
  } else {
    add_time(open->task_ends, 0, self.part.place, now);
  }
  open->longest.join(self.path);
  // What follows may be a conjunct that no spark stood for.
  self.path = open->start;
  enter_piece(self, {.place = open->place,
                     .conjunction = id,
                     .began_at = now,
                     .first_set = self.part.first_set,
                     .is_between = true});
}

void task_graph::end_conjunction(std::uint16_t engine_number, std::uint64_t id, std::uint64_t now) {
  context* owner = &caught_up(engine_number, now);
  const conjunction* ended = conjunctions_.find(id);
  if (ended == nullptr) return;
  // Mercury may log this before the owner runs again.
  if (owner->number != ended->owner) owner = contexts_.find(ended->owner);
  std::uint64_t work = ended->work;
  if (owner != nullptr) {
    if (owner->state == phase::running) caught_up(owner->engine, now);
    const piece last = owner->part;
    work += last.work;
    owner->path.join(ended->longest);
    enter_piece(*owner, ended->outer);
    owner->part.work += work;
    owner->part.blocked += last.blocked;
    owner->part.runnable += last.runnable;
  } else {
    figures_.critical_path.join(ended->longest);
  }

  site_figures& figures = ended->place->figures;
  figures.conjunctions.duration.add(now - ended->began_at);
  figures.conjunctions.ended_at_home += engine_number == ended->engine ? 1 : 0;
  figures.conjuncts.until_join += ended->conjuncts * now - ended->sum_of_ends;
  for (const site_times& each : ended->task_ends)
    each.place->figures.conjuncts.until_join += each.count * now - each.sum_of_times;
  if (ended->is_outermost) {
    ++figures.conjunctions.outermost;
    figures.conjunctions.outermost_duration += now - ended->began_at;
    figures.conjunctions.work += work;
    figures.conjunctions.span +=
        (owner != nullptr ? owner->path : ended->longest).length() - ended->start.length();
    figures.conjunctions.longest.offer(ended->began_at, now);
  }
  conjunctions_.erase(id);
}

void task_graph::create_spark(std::uint16_t engine_number, std::uint64_t key,
                              std::uint64_t conjunction_id, std::uint64_t now) {
  context& self = caught_up(engine_number, now);
  const conjunction* open = self.part.conjunction == conjunction_id && !self.part.is_task
                                ? nullptr
                                : conjunctions_.find(conjunction_id);
  ++figures_.sparks_created;
  spark* fresh = insert(sparks_, key);
  if (fresh == nullptr) return;
  fresh->place = open != nullptr ? open->place : self.part.place;
  fresh->scope = self.scope;
  fresh->conjunction = conjunction_id;
  fresh->created_at = now;
  fresh->is_task = conjunction_id == 0;
  fresh->start = self.path;
  ++fresh->place->figures.conjuncts.sparks;
  fresh->place->runnable.rise();
  figures_.sparks_alive.rise();
  engines_[engine_number].last_spark = key;
  self.has_just_begun = false;
  // With work on offer, the creator is not alone by choice.
  if (conjunction_id == 0) alone_since_ = time_window::no_end;
}

void task_graph::set_spark_site(std::uint16_t engine_number, std::uint32_t site_id) {
  spark* fresh = sparks_.find(engines_[engine_number].last_spark);
  if (fresh == nullptr) return;
  site& place = sites_->by_id(site_id);
  site& assumed = *std::exchange(fresh->place, &place);
  assumed.figures.conjuncts.sparks -= std::min<std::uint64_t>(assumed.figures.conjuncts.sparks, 1);
  assumed.runnable.fall();
  ++place.figures.conjuncts.sparks;
  place.runnable.rise();
  fresh->is_task = true;
}

void task_graph::run_spark(std::uint16_t engine_number, std::uint64_t key, std::uint32_t number,
                           bool is_stolen, std::uint64_t now) {
  if (number == next_to_run) {
    engines_[engine_number].early_spark = {key, is_stolen};
    return;
  }
  context* self = &caught_up(engine_number, now);
  if (number != 0 && number != self->number) self = context_numbered(number, now);
  ++(is_stolen ? figures_.sparks_stolen : figures_.sparks_run);
  if (is_stolen) meter_->count_steal(engine_number);
  const spark* taken = sparks_.find(key);
  if (taken == nullptr) {
    // GHC's sparks have no numbers. Each lasts until its thread takes the next, or ends.
    if (self == nullptr || self->part.conjunction != 0) return;
    if (self->part.is_task) end_piece(*self, now);
    enter_piece(*self, {.place = self->part.place, .began_at = now, .is_task = true});
    return;
  }
  meter_->take_work(engine_number, taken->created_at, now);
  taken->place->figures.conjuncts.stolen += is_stolen ? 1 : 0;
  if (self != nullptr) {
    begin_elsewhere(*self, taken->start, taken->scope,
                    {.place = taken->place,
                     .conjunction = taken->conjunction,
                     .began_at = now,
                     .is_task = taken->is_task});
    self->has_just_begun = true;
  }
  end_spark(key, *taken, now);
}

void task_graph::take_back_spark(std::uint16_t engine_number, std::uint64_t key,
                                 std::uint64_t now) {
  context& self = caught_up(engine_number, now);
  ++figures_.sparks_taken_back;
  const spark* taken = sparks_.find(key);
  if (taken == nullptr) return;
  if (self.part.is_between && self.part.conjunction == taken->conjunction) {
    self.path.join(taken->start);
    self.part.is_between = false;
  }
  end_spark(key, *taken, now);
}

void task_graph::end_spark(std::uint64_t key, const spark& taken, std::uint64_t now) {
  taken.place->figures.conjuncts.as_spark += now - taken.created_at;
  taken.place->runnable.fall();
  figures_.sparks_alive.fall();
  sparks_.erase(key);
}

} // namespace tscope::eventlog
