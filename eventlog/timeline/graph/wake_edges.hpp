// The edges of wake-ups and locks.
#pragma once

#include "timeline/graph/strands.hpp"

namespace tscope::eventlog::graph {

/// It must see each change of a context before `strands` does.
template <class Consumer> class wake_edges {
public:
  wake_edges(strands<Consumer>& contexts, unsigned engines)
      : strands_(&contexts), waits_(engines) {}

  template <class Change>
  [[gnu::always_inline]] void on(instant at, const Change& change)
    requires requires(timeline::wait_tracker<wake_up>& waits) { waits.on(at, change); }
  {
    waits_.on(at, change);
  }

  [[gnu::always_inline]] void on(instant at, const context_changed& changed) {
    const run_context& modelled = *changed.context;
    if (changed.from == context_state::running) {
      if (const auto* const begun = waits_.stop(at, modelled);
          begun != nullptr && begun->lock_id != 0)
        if (const lock* const awaited = lock_with(begun->lock_id))
          strands_->emit(lock_wait_began{awaited, at.time});
    } else if (waits_.of(modelled).is_open && modelled.state != context_state::runnable) {
      end_wait(at, modelled);
    }
  }

  void on(instant at, wake_up_logged logged) {
    if (wake_up* const noted = waits_.wake(at, logged)) note_waker(at, *noted, nullptr);
  }

  void on(instant at, const lock_released& released) {
    lock* const record = lock_with(released.id);
    if (record == nullptr) return;
    site& place = strands_->sites().by_id(released.site);
    note_waker(at, record->released, &place);
    strands_->emit(hold_ended{&strands_->acting(at.engine),
                              record,
                              &place,
                              {at.time - std::min(released.held, at.time), at.time},
                              released.is_shared != 0});
  }

  void on(instant at, const holds_summed& sums) {
    waits_.on(at, sums);
    if (const lock* const record = lock_with(sums.id))
      strands_->emit(
          short_holds{&strands_->caught_up(at), record, &strands_->sites().by_id(sums.site), sums});
  }

  void on(instant at, const durations_folded& sums) {
    if (sums.kind != folded_kind::lock_wait) return;
    if (const lock* const record = waits_.last_lock_of(at.engine))
      strands_->emit(
          lock_waits_folded{record, &strands_->sites().by_id(sums.site), moments_of(sums)});
  }

  /// Null beyond the most that it follows.
  lock* lock_with(std::uint64_t id) { return waits_.lock_with(id); }

private:
  void note_waker(instant at, wake_up& into, const site* hold) {
    const context& waker = strands_->caught_up(at);
    strands_->emit(edge{hold != nullptr ? edge_kind::hand_over : edge_kind::wake_up, waker.head,
                        strands_->number(into.at), true});
    into = {into.at, waker.thread, at.time, hold};
    strands_->emit(wake_up_sent{&waker, into.at});
  }

  [[gnu::noinline]] void end_wait(instant at, const run_context& modelled) {
    const context& self = strands_->record_of(modelled);
    const bool runs = modelled.state == context_state::running;
    const auto ended = waits_.end(at, modelled);
    // Futures and joins have edges of their own.
    const bool has_own_edge = self.awaited_future != 0 || (self.why.detail == stop_detail::join &&
                                                           self.part.conjunction_id != 0);
    if (ended.waker != nullptr && runs && !has_own_edge)
      strands_->emit(edge{ended.awaited != nullptr ? edge_kind::hand_over : edge_kind::wake_up,
                          ended.waker->at, self.head});
    strands_->emit(wait_ended{.of = &self,
                              .wait = {ended.from, at.time},
                              .cause = ended.waker,
                              .awaited = ended.awaited,
                              .has_timed_out = ended.has_timed_out,
                              .is_cut_short = !runs,
                              .source = ended.source});
  }

  strands<Consumer>* strands_;
  timeline::wait_tracker<wake_up> waits_;
};

} // namespace tscope::eventlog::graph
