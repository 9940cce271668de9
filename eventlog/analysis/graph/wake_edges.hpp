// Who ends each wait: a waker, or the holder of a lock.
#pragma once

#include "analysis/graph/strands.hpp"

namespace tscope::eventlog::graph {

/// It must see each change of a context before `strands` does.
template <class Consumer> class wake_edges {
public:
  wake_edges(strands<Consumer>& contexts, unsigned engines)
      : strands_(&contexts), engines_(engines) {}

  void on(instant /*at*/, context_appeared appeared) {
    if (appeared.context->slot >= sleepers_.size()) sleepers_.resize(appeared.context->slot + 1);
    sleeper& fresh = sleepers_[appeared.context->slot];
    fresh = {.woken = {.at = fresh.woken.at}};
  }

  [[gnu::always_inline]] void on(instant at, const context_changed& changed) {
    sleeper& its = sleepers_[changed.context->slot];
    if (changed.from == context_state::running) {
      if (changed.context->why.is_wait()) begin_wait(at, its, changed.context->why);
    } else if (its.is_waiting && changed.context->state != context_state::runnable) {
      end_wait(at, its, *changed.context);
    }
  }

  /// The first counts. A writer, though, may need many reads before it has room.
  void on(instant at, wake_up_logged logged) {
    sleeper& its = sleepers_[logged.context->slot];
    const stop_reason why = logged.context->why;
    const bool replaces_earlier = logged.is_offer && why.status == stop_status::write;
    if (!its.is_waiting || (logged.is_offer && why.detail != stop_detail::own_pipe) ||
        (its.is_woken && !replaces_earlier))
      return;
    its.is_woken = true;
    note_waker(at, its.woken, nullptr);
  }

  void on(instant at, wake_up_taken taken) {
    sleeper& other = sleepers_[taken.context->slot];
    engines_[at.engine].taken = other.woken;
    if (!engines_[at.engine].has_timed_out) other.is_woken = false;
  }

  void on(instant at, wait_timed_out /*timed_out*/) { engines_[at.engine].has_timed_out = true; }

  void on(instant at, lock_wanted wanted) { engines_[at.engine].last_lock = lock_with(wanted.id); }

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
    lock* const record = engines_[at.engine].last_lock = lock_with(sums.id);
    if (record != nullptr)
      strands_->emit(
          short_holds{&strands_->caught_up(at), record, &strands_->sites().by_id(sums.site), sums});
  }

  void on(instant at, const durations_folded& sums) {
    lock* const record = engines_[at.engine].last_lock;
    if (sums.kind == folded_kind::lock_wait && record != nullptr)
      strands_->emit(
          lock_waits_folded{record, &strands_->sites().by_id(sums.site), moments_of(sums)});
  }

  /// Null beyond the most that it follows.
  lock* lock_with(std::uint64_t id) {
    constexpr std::size_t most_locks = 10'000;
    return locks_.size() < most_locks ? locks_.insert(id).first : locks_.find(id);
  }

private:
  struct sleeper {
    /// The latest, which stays when the wait has ended, for another that takes it over.
    wake_up woken;
    std::uint64_t stopped_at = 0;
    lock* awaited = nullptr;
    bool is_waiting = false;
    bool is_woken = false;
  };

  struct engine {
    /// A wait that comes soon after another does not name its lock again.
    lock* last_lock = nullptr;
    /// These two are for its next run.
    std::optional<wake_up> taken;
    bool has_timed_out = false;
  };

  void note_waker(instant at, wake_up& into, const site* hold) {
    const context& waker = strands_->caught_up(at);
    strands_->emit(edge{hold != nullptr ? edge_kind::hand_over : edge_kind::wake_up, waker.head,
                        strands_->number(into.at), true});
    into = {into.at, waker.thread, at.time, hold};
    strands_->emit(wake_up_sent{&waker, into.at});
  }

  void begin_wait(instant at, sleeper& its, stop_reason why) {
    its.is_waiting = true;
    its.is_woken = false;
    its.stopped_at = at.time;
    its.awaited = why.is_lock() ? engines_[at.engine].last_lock : nullptr;
    if (its.awaited != nullptr) strands_->emit(lock_wait_began{its.awaited, at.time});
  }

  [[gnu::noinline]] void end_wait(instant at, sleeper& its, const run_context& modelled) {
    const context& self = strands_->record_of(modelled);
    const bool runs = modelled.state == context_state::running;
    const std::optional<wake_up> taken =
        runs ? std::exchange(engines_[at.engine].taken, std::nullopt) : std::nullopt;
    const wake_up* cause = nullptr;
    if (its.awaited != nullptr)
      cause = runs ? &its.awaited->released : nullptr;
    else if (its.is_woken)
      cause = &its.woken;
    else if (taken)
      cause = &*taken;
    if (cause != nullptr && (cause->at == no_node || cause->time < its.stopped_at)) cause = nullptr;
    its.is_waiting = false;

    // Futures and joins have edges of their own.
    const bool has_own_edge = self.awaited_future != 0 || (self.why.detail == stop_detail::join &&
                                                           self.part.conjunction_id != 0);
    if (cause != nullptr && runs && !has_own_edge)
      strands_->emit(edge{its.awaited != nullptr ? edge_kind::hand_over : edge_kind::wake_up,
                          cause->at, self.head});
    strands_->emit(
        wait_ended{.of = &self,
                   .wait = {its.stopped_at, at.time},
                   .cause = cause,
                   .awaited = its.awaited,
                   .has_timed_out = runs && std::exchange(engines_[at.engine].has_timed_out, false),
                   .is_cut_short = !runs});
  }

  strands<Consumer>* strands_;
  std::vector<sleeper> sleepers_; ///< by the model's slot
  std::vector<engine> engines_;
  id_map<lock> locks_;
};

} // namespace tscope::eventlog::graph
