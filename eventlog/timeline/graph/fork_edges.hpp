// The edges of conjunctions, sparks and tasks.
#pragma once

#include "timeline/graph/strands.hpp"

namespace tscope::eventlog::graph {

template <class Consumer> class fork_edges {
public:
  fork_edges(strands<Consumer>& contexts, unsigned engines)
      : strands_(&contexts), last_spark_(engines) {}

  void on(instant at, conjunction_began began) {
    context& self = strands_->caught_up(at);
    site& place = strands_->sites().by_id(began.site);
    const conjunction* around = conjunctions_.find(self.part.conjunction_id);
    const bool is_outermost = !is_inside(around, place);
    const std::uint64_t sites_around =
        around != nullptr ? around->sites_around | bit_of(*around->place) : 0;
    conjunction* fresh = strands_->insert(conjunctions_, began.id);
    if (fresh == nullptr) return;
    fresh->id = began.id;
    fresh->place = &place;
    fresh->scope = self.scope;
    fresh->began_at = at.time;
    fresh->work = 0;
    fresh->sites_around = sites_around;
    fresh->owner = &self;
    fresh->owner_number = self.number;
    fresh->engine = at.engine;
    fresh->is_outermost = is_outermost;
    fresh->round = {};
    fresh->contents = {};
    fresh->outer = self.part;
    strands_->emit(edge{edge_kind::fork, self.head, strands_->number(fresh->fork), true});
    strands_->emit(edge{edge_kind::join, self.head, strands_->number(fresh->join), true});
    strands_->emit(conjunction_opened{&self, fresh});
    self.has_just_begun = false;
    strands_->enter_piece(self, {.place = &place,
                                 .conjunction_id = began.id,
                                 .order = strands_->next_order(),
                                 .began_at = at.time});
  }

  void on(instant at, conjunct_ended ended) { end_conjunct(at, strands_->caught_up(at), ended); }

  void end_conjunct(instant at, context& self, conjunct_ended ended) {
    conjunction* open = conjunctions_.find(ended.id);
    if (open == nullptr || self.part.conjunction_id != ended.id) return;
    open->work += self.part.work;
    strands_->emit(piece_ended{&self, at.time});
    strands_->emit(conjunct_joined{&self, open, at.time});
    strands_->emit(edge{edge_kind::join, self.head, open->join});
    // What follows may be a conjunct that no spark stood for.
    strands_->emit(edge{edge_kind::fork, open->fork, self.head, true});
    strands_->enter_piece(self, {.place = self.part.is_task ? self.part.place : open->place,
                                 .conjunction_id = ended.id,
                                 .order = self.part.order,
                                 .began_at = at.time,
                                 .is_between = true});
  }

  void on(instant at, conjunction_ended ended) {
    context& self = strands_->caught_up(at);
    conjunction* closed = conjunctions_.find(ended.id);
    if (closed == nullptr) return;
    // Mercury may log this before the owner runs again.
    context* owner = self.number == closed->owner_number ? &self : living_owner_of(*closed);
    if (owner != nullptr)
      resume_after(*closed, *owner, at.time);
    else
      strands_->emit(path_ended{closed->join});
    strands_->emit(conjunction_closed{closed, owner != nullptr ? owner->head : closed->join, at});
    conjunctions_.erase(ended.id);
  }

  void on(instant at, spark_created created) {
    context& self = strands_->caught_up(at);
    const bool is_of_own_piece =
        self.part.conjunction_id == created.conjunction && !self.part.is_task;
    const conjunction* open = is_of_own_piece ? nullptr : conjunctions_.find(created.conjunction);
    spark* fresh = strands_->insert(sparks_, created.spark.key);
    if (fresh == nullptr) return;
    *fresh = {.start = strands_->number(fresh->start),
              .is_task = created.conjunction == 0,
              .place = open != nullptr ? open->place : self.part.place,
              .scope = self.scope,
              .conjunction_id = created.conjunction,
              .created_at = at.time};
    last_spark_[at.engine] = created.spark.key;
    self.has_just_begun = false;
    strands_->emit(edge{edge_kind::fork, self.head, fresh->start, true});
    strands_->emit(spark_offered{&self, fresh});
  }

  void on(instant /*at*/, site_divided divided) {
    if (divided.site != 0)
      strands_->sites().by_id(divided.site).pieces = std::max(divided.pieces, 1U);
  }

  void on(instant at, spark_site_named named) {
    spark* fresh = sparks_.find(last_spark_[at.engine]);
    if (fresh == nullptr) return;
    site* assumed = fresh->place;
    fresh->place = &strands_->sites().by_id(named.site);
    fresh->is_task = true;
    strands_->emit(spark_placed{fresh, assumed});
  }

  void on(instant at, spark_taken taken) {
    context& acting = strands_->caught_up(at);
    context& self = taken.context != nullptr ? strands_->record_of(*taken.context) : acting;
    const spark* known = sparks_.find(taken.key);
    if (known == nullptr) {
      begin_nameless_spark(self, at.time);
      return;
    }
    strands_->begin_elsewhere(self, known->start, known->scope,
                              {.place = known->place,
                               .conjunction_id = known->conjunction_id,
                               .began_at = at.time,
                               .is_task = known->is_task});
    self.has_just_begun = true;
    strands_->emit(spark_ended{known, taken.is_stolen ? spark_fate::stolen : spark_fate::run, at});
    sparks_.erase(taken.key);
  }

  void on(instant at, spark_taken_back taken) {
    context& self = strands_->caught_up(at);
    const spark* known = sparks_.find(taken.spark.key);
    if (known == nullptr) return;
    if (self.part.is_between && self.part.conjunction_id == known->conjunction_id) {
      strands_->emit(edge{edge_kind::fork, known->start, self.head});
      self.part.is_between = false;
    }
    strands_->emit(spark_ended{known, spark_fate::taken_back, at});
    sparks_.erase(taken.spark.key);
  }

  void finish() {
    conjunctions_.for_each([&](const conjunction& open) { strands_->emit(path_ended{open.join}); });
  }

  [[nodiscard]] std::vector<std::uint64_t> open_regions() const {
    std::vector<std::uint64_t> ids;
    conjunctions_.for_each([&](const conjunction& open) {
      if (open.round.members != 0) ids.push_back(open.id);
    });
    std::ranges::sort(ids, std::greater{});
    return ids;
  }

  /// Null unless it is open.
  [[nodiscard]] conjunction* find(std::uint64_t id) const { return conjunctions_.find(id); }

  [[nodiscard]] bool is_inside(const conjunction* around, const site& place) const {
    // A log with gaps could make a cycle.
    for (std::size_t left = conjunctions_.size(); around != nullptr && left != 0; --left) {
      if (around->place == &place) return true;
      if ((around->sites_around & bit_of(place)) == 0) break;
      around = conjunctions_.find(around->outer.conjunction_id);
    }
    return false;
  }

private:
  static std::uint64_t bit_of(const site& place) { return std::uint64_t{1} << place.index % 64U; }

  static context* living_owner_of(const conjunction& closed) {
    const bool lives = closed.owner_number != 0 && closed.owner->number == closed.owner_number &&
                       closed.owner->state != context_state::gone;
    return lives ? closed.owner : nullptr;
  }

  void resume_after(conjunction& closed, context& owner, std::uint64_t now) {
    strands_->catch_up(owner, now);
    strands_->emit(edge{edge_kind::join, closed.join, owner.head});
    closed.work += owner.part.work;
    closed.outer.work += closed.work;
    closed.outer.blocked += owner.part.blocked;
    closed.outer.runnable += owner.part.runnable;
    strands_->enter_piece(owner, closed.outer);
  }

  /// GHC's sparks have no numbers. Each lasts until its thread takes the next, or ends.
  void begin_nameless_spark(context& self, std::uint64_t now) {
    if (self.part.conjunction_id != 0) return;
    if (self.part.is_task) strands_->emit(piece_ended{&self, now});
    strands_->enter_piece(self, {.place = self.part.place, .began_at = now, .is_task = true});
  }

  strands<Consumer>* strands_;
  id_map<conjunction> conjunctions_;
  id_map<spark> sparks_;
  std::vector<std::uint64_t> last_spark_; ///< its key, by engine
};

} // namespace tscope::eventlog::graph
