// The edges of futures and gates.
#pragma once

#include "timeline/graph/strands.hpp"

namespace tscope::eventlog::graph {

template <class Consumer> class sync_edges {
public:
  explicit sync_edges(strands<Consumer>& contexts) : strands_(&contexts) {}

  void on(instant /*at*/, future_created created) {
    site& place = strands_->sites().by_id(created.site);
    future* fresh = strands_->insert(futures_, created.id);
    if (fresh == nullptr) return;
    strands_->number(fresh->cause);
    fresh->place = &place;
    fresh->set_at.reset();
    strands_->emit(future_made{fresh});
  }

  void on(instant at, future_set set) {
    const context& self = strands_->caught_up(at);
    future* settled = futures_.find(set.id);
    if (settled == nullptr || settled->set_at) return;
    settled->set_at = at.time;
    strands_->emit(edge{edge_kind::future, self.head, settled->cause, true});
    strands_->emit(future_settled{&self, settled});
  }

  void on(instant at, future_read read) {
    const context& self = strands_->caught_up(at);
    const future* used = futures_.find(read.id);
    if (used == nullptr || !used->set_at) return;
    strands_->emit(future_used{used, at.time});
    depend_on(*used, self);
  }

  void on(instant at, future_awaited wait) {
    context& self = strands_->caught_up(at);
    const future* awaited = futures_.find(wait.id);
    if (awaited == nullptr) return;
    self.awaited_future = wait.id;
    self.awaited_since = at.time;
    strands_->emit(future_wait_began{awaited, at.time});
  }

  void on(instant at, future_resumed /*resumed*/) { end_wait(strands_->caught_up(at), at.time); }

  /// Mercury has no event for the end of a wait, so any run may be one.
  void on(instant at, const context_changed& changed) {
    if (changed.context->state != context_state::running) return;
    if (context& self = strands_->acting(at.engine); self.awaited_future != 0)
      end_wait(self, at.time);
  }

  void on(instant /*at*/, future_ended ended) { futures_.erase(ended.id); }

  void on(instant at, gate_reached reached) {
    context& self = strands_->caught_up(at);
    self.has_just_begun = false;
    arrive(reached.id, self.head);
  }

  void arrive(std::uint64_t id, node from) {
    if (const gate* known = gates_.find(id))
      strands_->emit(edge{edge_kind::gate, from, known->arrivals});
    else if (gate* fresh = strands_->insert(gates_, id))
      strands_->emit(edge{edge_kind::gate, from, strands_->number(fresh->arrivals), true});
  }

  void on(instant at, gate_passed passed) {
    const context& self = strands_->caught_up(at);
    const gate* known = gates_.find(passed.id);
    if (known == nullptr) return;
    // A task passes the gates of its dependences before all else.
    const site* blame = self.has_just_begun ? self.part.place : nullptr;
    strands_->emit(edge{edge_kind::gate, known->arrivals, self.head, false, blame});
  }

  void on(instant /*at*/, gate_ended ended) { gates_.erase(ended.id); }

private:
  void depend_on(const future& settled, const context& reader) {
    strands_->emit(edge{edge_kind::future, settled.cause, reader.head, false, settled.place});
  }

  void end_wait(context& self, std::uint64_t now) {
    const future* awaited = futures_.find(self.awaited_future);
    if (awaited != nullptr && !awaited->set_at) return;
    self.awaited_future = 0;
    if (awaited == nullptr) return;
    strands_->emit(future_wait_ended{awaited, {self.awaited_since, now}});
    depend_on(*awaited, self);
  }

  strands<Consumer>* strands_;
  id_map<future> futures_;
  id_map<gate> gates_;
};

} // namespace tscope::eventlog::graph
