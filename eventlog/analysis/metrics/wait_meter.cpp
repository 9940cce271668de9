#include "analysis/metrics/wait_meter.hpp"

#include "analysis/cpu/engine_history.hpp"

namespace tscope::eventlog {
namespace {

/// The others are the runtime's own business, and have their own states.
bool is_a_wait(stop_reason why) {
  return why.status > stop_status::yield && !why.is_finished() && why.detail != stop_detail::gc &&
         why.detail != stop_detail::tracer;
}

bool is_active(context_state state, stop_reason why) {
  return state == context_state::running ||
         (state == context_state::runnable && why.is_preemption());
}

} // namespace

void wait_meter::on(const graph::state_changed& changed) {
  const graph::context& self = *changed.of;
  if (self.head >= waiters_.size()) [[unlikely]]
    waiters_.resize(self.head + 1);
  waiter& its = waiters_[self.head];
  if (changed.from == context_state::fresh) its = {};
  if (changed.from == context_state::blocked) end_wait(self, its, changed.since);
  const bool is_active_now = is_active(self.state, self.why);
  if (is_active_now == is_active(changed.from, self.why)) return;
  is_active_now ? begin_activity(self, its) : end_activity(self, its);
}

void wait_meter::on(const graph::summed<durations_folded>& folded) {
  if (folded.sums.kind != folded_kind::lock_wait) return;
  row_for(*folded.place, {stop_status::blocked, stop_detail::lock})
      .wait.include(graph::moments_of(folded.sums));
}

wait_figures& wait_meter::row_for(const site& place, stop_reason why) {
  if (place.index >= by_site_.size()) by_site_.resize(place.index + 1);
  std::vector<wait_figures*>& of_site = by_site_[place.index];
  for (wait_figures* each : of_site)
    if (each->why == why) return *each;
  wait_figures& fresh = rows_.emplace_back();
  fresh.why = why;
  fresh.place = &place;
  of_site.push_back(&fresh);
  return fresh;
}

void wait_meter::begin_activity(const graph::context& self, waiter& its) {
  constexpr std::uint64_t longer_than_a_wake_up = 1'000'000;
  const std::uint64_t stall = stalled_until(self.since) - stalled_;
  stalled_ += stall;
  ++active_;
  its.ran_before = self.ran;
  // Handing work to a sleeping thread makes a short stall, which is not where the work came from.
  if (stall == 0 || (stall < last_stall_ / 10 && stall < longer_than_a_wake_up)) return;
  unleashing_ = its.last_wait;
  last_stall_ = stall;
}

void wait_meter::end_activity(const graph::context& self, waiter& its) {
  const std::uint64_t work = self.ran - its.ran_before;
  if (its.last_wait != nullptr) its.last_wait->work_after += work;
  if (unleashing_ != nullptr) unleashing_->work_unleashed += work;
  its.stalled_before = stalled_;
  if (--active_ != 0) return;
  stalled_since_ = self.since;
  last_to_stop_ = &self;
}

void wait_meter::end_wait(const graph::context& self, waiter& its, std::uint64_t since) {
  if (!is_a_wait(self.why) || self.since == since) return;
  const std::uint64_t length = self.since - since;
  const std::uint64_t waited = is_transfer(self.why.status, self.why.detail)
                                   ? clock_->wait_in_transfer(self.engine, length)
                                   : length;
  wait_figures& row = row_for(self.place_of_wait(), self.why);
  row.wait.add(waited);
  row.longest.offer(since, self.since);
  row.stalled += std::min(stalled_until(self.since) - its.stalled_before, waited);
  row.is_last = row.is_last || (self.state == context_state::gone && last_to_stop_ == &self);
  its.last_wait = &row;
}

void wait_meter::forget_counts() {
  for (wait_figures& each : rows_)
    each = {.why = each.why, .place = each.place, .wait = {}, .longest = {}};
}

run_waits wait_meter::finish() const {
  run_waits all;
  all.stalled = stalled_;
  for (const wait_figures& each : rows_) {
    if (each.wait.total == 0) continue;
    all.rows.push_back(each);
    all.work_unleashed += each.work_unleashed;
    if (each.is_last) all.stalled += each.longest.window.to - each.longest.window.from;
  }
  std::ranges::stable_sort(all.rows, std::greater{},
                           [](const wait_figures& each) { return each.wait.total; });
  return all;
}

} // namespace tscope::eventlog
