// Follows the contexts, and cuts their runs into strands.
#pragma once

#include "model/observer.hpp"
#include "timeline/cpu/work_clock.hpp"
#include "timeline/graph/log_properties.hpp"
#include "timeline/graph/occupancy.hpp"
#include "timeline/graph/signals.hpp"
#include "timeline/graph/thread_table.hpp"

namespace tscope::eventlog::graph {

/// It observes a `run_model`. The makers of edges stand on its other members.
template <class Consumer> class strands {
public:
  strands(site_table& sites, thread_table& threads, work_clock& clock, unsigned engines,
          const log_properties& log, Consumer& consumer)
      : sites_(&sites), threads_(&threads), clock_(&clock), consumer_(&consumer),
        most_alive_(log.most_alive), is_folded_(log.is_folded), cpus_(log.cpus, log.start),
        outside_(engines), last_(engines) {
    for (context& each : outside_) {
      each.engine = static_cast<std::uint16_t>(acting_.size());
      number(each.head);
      each.part.place = &sites.serial();
      acting_.push_back(&each);
    }
  }

  void on(instant at, context_appeared appeared) {
    if (appeared.context->slot >= contexts_.size()) contexts_.resize(appeared.context->slot + 1);
    context& fresh = record_of(*appeared.context);
    const node head = number(fresh.head);
    fresh = {};
    fresh.head = head;
    fresh.number = appeared.context->number;
    fresh.since = fresh.born_at = at.time;
    fresh.part = {.place = &sites_->serial(), .began_at = at.time};
    emit(path_began{head});
  }

  void on(instant at, context_spawned spawned) {
    const context& parent = caught_up(at);
    context& child = record_of(*spawned.context);
    emit(edge{edge_kind::spawn, parent.head, child.head, true});
    child.has_cause = parent.state == context_state::running;
  }

  [[gnu::always_inline]] void on(instant at, const context_changed& changed) {
    context& self = record_of(*changed.context);
    if (changed.from == context_state::running) {
      catch_up(self, at.time);
      acting_[self.engine] = &outside_[self.engine];
    }
    if (changed.from == context_state::blocked) self.part.blocked += at.time - self.since;
    if (changed.from == context_state::runnable) self.part.runnable += at.time - self.since;
    self.since = at.time;
    self.state = changed.context->state;
    self.engine = changed.context->engine;
    self.why = changed.context->why;
    if (self.state == context_state::running) {
      acting_[self.engine] = last_[self.engine] = &self;
      self.thread = threads_->index_for(self.engine, self.number, self.thread);
      self.is_helper = threads_->has_helper_on(self.engine);
    }
    cpus_.note(self, changed.from);
    emit(state_changed{&self, changed.from, changed.since});

    if (self.state == context_state::running) {
      self.wait_site = nullptr;
      self.runs_since = at.time;
    } else if (changed.from == context_state::running && !self.why.is_preemption()) {
      self.has_cause = true;
      self.has_just_begun = false;
    }
    // Libraries spin as they load, which must not be taken from the job's work.
    if (self.spin_owed != 0 && self.why.is_start_or_end_of_mpi()) [[unlikely]] {
      emit(spun{&self, {self.since, self.since}, self.spin_owed, nullptr});
      note_fold(self);
    }
    if (self.state == context_state::gone) end(self);
  }

  /// Samples are too few to say when a thread spun, only for how long. That time is taken from its
  /// next runs, at moments when another context works, since one must for any of them to go on.
  void note_sample(instant at, std::uint64_t interval, bool is_spinning) {
    context& self = acting(at.engine);
    if (self.state != context_state::running ||
        (!is_spinning && self.spin_owed == 0 && !self.pays_for_spin))
      return;
    // Taking a sample interrupts a loop that hooks have timed, which is no more spinning.
    const bool is_timed =
        self.why == spinning && at.time - self.runs_since < threshold::longer_than_a_hook;
    catch_up_from_outside(self, at.time);
    if (is_spinning && !is_timed) self.spin_owed += interval;
    const bool pays = 2 * self.spin_owed >= interval &&
                      (cpus_.active() == 1 || worker_beside(self) != nullptr ||
                       self.spin_owed >= threshold::samples_of_chance * interval);
    if (std::exchange(self.pays_for_spin, pays) != pays) cpus_.note_payer(pays);
  }

  /// A folded stretch says exactly how long it waited, so its samples add nothing.
  void note_fold(context& self) {
    self.spin_owed = 0;
    if (std::exchange(self.pays_for_spin, false)) cpus_.note_payer(false);
  }

  /// One that is at work, or null. It stays the same for as long as it can.
  context* worker_beside(const context& spinner) {
    for (std::size_t left = contexts_.size(); left != 0; --left, ++last_worker_) {
      context& each = contexts_[last_worker_ %= contexts_.size()];
      if (&each != &spinner && each.is_active() && !each.pays_for_spin && !each.is_helper)
        return &each;
    }
    return nullptr;
  }

  void on(instant /*at*/, context_labelled labelled) {
    threads_->note_label(labelled.context, labelled.label);
  }

  void on(instant at, wait_site_named named) {
    acting_[at.engine]->wait_site = &sites_->by_id(named.site);
    acting_[at.engine]->wait_site_id = named.site;
  }

  void on(instant at, scope_entered entered) {
    context& self = caught_up(at);
    close_scopes(self, entered.depth, at.time);
    self.scope = &sites_->by_id(entered.site);
    const bool is_outermost =
        std::ranges::find(self.scopes, self.scope, &open_scope::place) == self.scopes.end();
    self.scopes.push_back({self.scope, at.time, self.ran, entered.depth, is_outermost});
  }

  void on(instant at, scope_left left) { close_scopes(caught_up(at), left.depth, at.time); }

  /// After the model has finished.
  void finish() {
    for (const context& each : outside_) emit(path_ended{each.head});
  }

  template <class Signal> [[gnu::always_inline]] void emit(const Signal& signal) {
    notify(*consumer_, signal);
  }

  /// The context that the engine runs. While there is none, as for a thread that calls
  /// `scheduler::run`, one numbered 0 stands in. That one does no work.
  [[nodiscard]] context& acting(std::uint16_t engine) const { return *acting_[engine]; }

  /// The last that it has run, or null.
  [[nodiscard]] context* last_on(std::uint16_t engine) const { return last_[engine]; }

  /// The acting context, whose strand ends here.
  [[gnu::always_inline]] context& caught_up(instant at) {
    context& self = acting(at.engine);
    catch_up(self, at.time);
    return self;
  }

  [[gnu::always_inline]] void catch_up(context& self, std::uint64_t now) {
    if (self.since != now && self.state == context_state::running) end_strand(self, now);
  }

  /// For an event that is not its own. If it folds, only its next stretch says how much was work.
  void catch_up_from_outside(context& other, std::uint64_t now) {
    if (!is_folded_) catch_up(other, now);
  }

  context& record_of(const run_context& modelled) { return contexts_[modelled.slot]; }

  /// The context leaves its piece for a new one, or for the one around it.
  [[gnu::always_inline]] void enter_piece(context& self, const piece& next) {
    if (next.place != self.part.place) emit(place_changed{&self, next.place});
    self.part = next;
  }

  std::uint64_t next_order() { return ++pieces_begun_; }

  /// What the context did before is no cause of the piece that it now starts on.
  void begin_elsewhere(context& self, node start, site* scope, const piece& next) {
    emit(path_ended{self.head});
    emit(edge{edge_kind::fork, start, self.head, true});
    self.inherited_scope = scope;
    if (self.scopes.empty()) self.scope = scope;
    self.has_cause = true;
    enter_piece(self, next);
    self.part.order = next_order();
  }

  /// Gives a record's node its number, if this is the record's first use.
  node number(node& of_record) {
    if (of_record == no_node) [[unlikely]] {
      of_record = nodes_++;
      emit(node_added{of_record});
    }
    return of_record;
  }

  /// The record with this id, which may be a new one. Null if the table is full.
  template <class Record> Record* insert(id_map<Record>& table, std::uint64_t id) {
    if (table.size() < most_alive_) [[likely]]
      return table.insert(id).first;
    has_overflowed_ = true;
    return table.find(id);
  }

  /// If so, only its own events say what a context was doing, and end its strands.
  [[nodiscard]] bool is_folded() const { return is_folded_; }
  [[nodiscard]] bool has_overflowed() const { return has_overflowed_; }
  std::deque<context>& contexts() { return contexts_; }
  occupancy& cpus() { return cpus_; }
  [[nodiscard]] const occupancy& cpus() const { return cpus_; }
  site_table& sites() { return *sites_; }
  work_clock& clock() { return *clock_; }

private:
  void end_strand(context& self, std::uint64_t now) {
    const std::uint64_t work = clock_->advance(self.engine, now - self.since);
    cpus_.advance_to(now);
    if (self.pays_for_spin) [[unlikely]]
      end_in_spin(self, now, work);
    else
      add_strand(self, now, work);
  }

  [[gnu::always_inline]] void add_strand(context& self, std::uint64_t now, std::uint64_t work) {
    const std::uint32_t pieces = self.part.place->pieces;
    emit(strand{&self, self.since, now, work, pieces == 1 ? work : work / pieces, self.part.place,
                self.scope});
    self.part.work += work;
    self.ran += work;
    self.since = now;
  }

  [[gnu::noinline]] void end_in_spin(context& self, std::uint64_t now, std::uint64_t cpu_time) {
    const std::uint64_t paid = std::min(self.spin_owed, cpu_time);
    self.spin_owed -= paid;
    if (paid != cpu_time)
      add_strand(self,
                 now - whole_number(static_cast<double>(now - self.since) * ratio(paid, cpu_time)),
                 cpu_time - paid);
    context* const awaited = paid != 0 && !is_folded_ ? worker_beside(self) : nullptr;
    if (awaited != nullptr) {
      catch_up(*awaited, now);
      emit(edge{edge_kind::spin, awaited->head, self.head});
    }
    if (paid != 0) emit(spun{&self, {self.since, now}, paid, awaited});
    self.since = now;
  }

  void close_scopes(context& self, std::uint16_t depth, std::uint64_t now) {
    while (!self.scopes.empty() && self.scopes.back().depth >= depth) {
      emit(scope_closed{&self, &self.scopes.back(), now});
      self.scopes.pop_back();
    }
    self.scope = self.scopes.empty() ? self.inherited_scope : self.scopes.back().place;
  }

  void end(context& self) {
    close_scopes(self, 0, self.since);
    if (self.spin_owed != 0) emit(spun{&self, {self.since, self.since}, self.spin_owed, nullptr});
    if (self.why.is_finished() && self.part.is_task && !self.part.is_between)
      emit(piece_ended{&self, self.since});
    if (self.why.detail == stop_detail::killed)
      emit(path_killed{self.head});
    else
      emit(path_ended{self.head});
  }

  site_table* sites_;
  thread_table* threads_;
  work_clock* clock_;
  Consumer* consumer_;
  std::size_t most_alive_;
  bool is_folded_;
  occupancy cpus_;
  std::deque<context> contexts_; ///< by the model's slot
  std::vector<context> outside_; ///< by engine
  std::vector<context*> acting_; ///< by engine
  std::vector<context*> last_;   ///< by engine
  std::uint64_t pieces_begun_ = 0;
  std::size_t last_worker_ = 0;
  node nodes_ = 0;
  bool has_overflowed_ = false;
};

} // namespace tscope::eventlog::graph
