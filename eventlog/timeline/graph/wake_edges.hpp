// The edges of wake-ups and locks.
#pragma once

#include "timeline/graph/strands.hpp"
#include "timeline/thresholds.hpp"

namespace tscope::eventlog::graph {

/// It must see each change of a context before `strands` does.
template <class Consumer> class wake_edges {
public:
  wake_edges(strands<Consumer>& contexts, unsigned engines, bool has_several_processes)
      : strands_(&contexts), waits_(engines), has_several_processes_(has_several_processes) {}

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
          strands_->emit(lock_wait_began{awaited, at.time, begun->is_reader});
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
    note_waker(at, record->release_by(released.is_shared != 0), &place);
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

  timeline::wait_tracker<wake_up>& waits() { return waits_; }

  void note_waker(context& waker, std::uint64_t time, wake_up& into, edge_kind kind) {
    strands_->emit(edge{kind, waker.head, strands_->number(into.at), true});
    into = {into.at, waker.thread, time, nullptr, &waker};
    strands_->emit(wake_up_sent{waker.head, into.at});
  }

private:
  void note_waker(instant at, wake_up& into, const site* hold) {
    note_waker(strands_->caught_up(at), at.time, into,
               hold != nullptr ? edge_kind::hand_over : edge_kind::wake_up);
    into.hold = hold;
  }

  /// A store ends a spin, and no hook sees that. It is taken to be by one who works, or has just
  /// stopped.
  void guess_waker(const context& self, std::uint64_t now,
                   timeline::wait_tracker<wake_up>::ending& ended) {
    context* waker = strands_->worker_beside(self);
    if (waker == nullptr) waker = strands_->cpus().last_to_stop();
    if (waker == nullptr || waker == &self) return;
    strands_->catch_up_from_outside(*waker, now);
    note_waker(*waker, waker->is_active() ? now : std::max(waker->since, ended.from), guessed_,
               edge_kind::spin);
    ended.waker = &guessed_;
    ended.source = evidence::inferred;
  }

  [[gnu::noinline]] void end_wait(instant at, const run_context& modelled) {
    context& self = strands_->record_of(modelled);
    const bool runs = modelled.state == context_state::running;
    auto ended = waits_.end(at, modelled);
    // The recorder may have learnt too late that the job has the other end.
    if (ended.waker != nullptr && self.why.is_for_outside_world() &&
        self.why.detail == stop_detail::none)
      self.why.detail = stop_detail::own_pipe;
    const bool has_messages = ended.messages == timeline::matching::whole;
    const bool has_spun = self.why.detail == stop_detail::spin && !has_messages;
    if (has_spun && !strands_->is_folded()) [[unlikely]]
      guess_waker(self, at.time, ended);
    // Futures and joins have edges of their own.
    const bool has_own_edge = self.awaited_future != 0 || (self.why.detail == stop_detail::join &&
                                                           self.part.conjunction_id != 0);
    edge_kind by_waker = has_spun ? edge_kind::spin : edge_kind::wake_up;
    if (ended.messages != timeline::matching::no_messages) by_waker = edge_kind::message;
    if (ended.waker != nullptr && runs && !has_own_edge)
      strands_->emit(edge{ended.awaited != nullptr ? edge_kind::hand_over : by_waker,
                          ended.waker->at, self.head});
    strands_->cpus().advance_to(at.time);
    wait_ended whole{.of = &self,
                     .wait = {ended.from, at.time},
                     .cause = ended.waker,
                     .awaited = ended.awaited,
                     // Only a timer ends such a wait from outside.
                     .has_timed_out =
                         ended.has_timed_out || (ended.is_from_outside && ended.waker == nullptr &&
                                                 needs_a_waker(self.why.status, self.why.detail)),
                     .is_cut_short = !runs,
                     .source = ended.source,
                     .stall = std::min(strands_->cpus().stall(), at.time - ended.from),
                     .beside_idle_cpu = strands_->cpus().with_spare_cpu() - self.spare_at_stop,
                     .has_messages = has_messages};
    if (ended.awaited == nullptr) note_polling(self, whole);
    whole.is_idle = is_idle_helper(self, at.time) || self.why.detail == stop_detail::idle;
    const bool is_unwoken =
        ended.waker == nullptr && (!self.why.is_for_work_of_others() || ended.has_timed_out);
    if (is_unwoken) judge_unwoken(whole, ended.is_from_outside);
    if (ended.waker != nullptr && !self.is_helper)
      ended.waker->by->awaited += std::max(ended.waker->by->resumed_at, ended.from) - ended.from;
    self.resumed_at = is_unwoken ? at.time : 0;
    self.ran_before_resuming = self.ran;
    strands_->emit(whole);
  }

  /// A thread that waits again after each time-out waits for another, as for Python's lock.
  static void note_polling(context& self, const wait_ended& ended) {
    const site* const before =
        std::exchange(self.timed_out_at, ended.has_timed_out ? self.wait_site : nullptr);
    if (before != nullptr && before == self.wait_site &&
        static_cast<double>(self.ran - self.ran_before_resuming) < threshold::work_of_a_poll)
      self.polls_at = before;
  }

  static bool is_idle_helper(const context& self, std::uint64_t now) {
    return self.is_helper &&
           ratio(self.awaited, now - self.born_at) < threshold::awaited_of_a_pacer;
  }

  void judge_unwoken(wait_ended& ended, bool is_from_outside) {
    const context& self = *ended.of;
    const std::uint64_t length = ended.wait.to - ended.wait.from;
    const bool is_timer = ended.has_timed_out || self.why.status == stop_status::sleep;
    const bool polls = is_timer && self.resumed_at != 0 &&
                       is_work_of_a_poll(static_cast<double>(self.ran - self.ran_before_resuming),
                                         static_cast<double>(length));
    ended.is_idle =
        ended.is_idle || polls || (self.polls_at != nullptr && self.timed_out_at == self.polls_at);
    if (context* const latest = strands_->cpus().latest()) {
      if (ended.is_idle) strands_->catch_up_from_outside(*latest, ended.wait.to);
      ended.latest = latest->head;
    }
    const bool hooks_would_know = ended.source == evidence::hook && !has_several_processes_;
    ended.is_outside = (self.why.is_for_outside_world() ||
                        (is_from_outside && may_have_a_waker(self.why.status, self.why.detail))) &&
                       (is_from_outside || self.why.detail == stop_detail::disk ||
                        hooks_would_know || ended.stall >= threshold::longer_than_a_wake_up);
  }

  strands<Consumer>* strands_;
  timeline::wait_tracker<wake_up> waits_;
  wake_up guessed_;
  bool has_several_processes_;
};

} // namespace tscope::eventlog::graph
