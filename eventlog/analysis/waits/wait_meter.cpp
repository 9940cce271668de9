#include "analysis/waits/wait_meter.hpp"

#include "format/hash.hpp"
#include "timeline/cpu/engine_history.hpp"

namespace tscope::eventlog {
namespace {

bool is_active(context_state state, stop_reason why) {
  return state == context_state::running ||
         (state == context_state::runnable && why.is_preemption());
}

} // namespace

void wait_meter::on(const graph::state_changed& changed) {
  const graph::context& self = *changed.of;
  waiter& its = waiters_[self.head];
  const bool is_active_now = is_active(self.state, self.why);
  if (is_active_now == is_active(changed.from, self.why)) return;
  is_active_now ? begin_activity(self, its) : end_activity(self, its);
}

void wait_meter::on(const graph::summed<durations_folded>& folded) {
  if (folded.sums.kind != folded_kind::lock_wait) return;
  include(*folded.place, {stop_status::blocked, stop_detail::lock}, graph::moments_of(folded.sums));
}

/// They go to the lock's latest holder.
void wait_meter::on(const graph::lock_waits_folded& folded) {
  const graph::wake_up& release = folded.awaited->released();
  if (release.time == 0 || release.thread == thread_table::nobody) return;
  if (share* const own =
          share_for(row_for(*folded.place, {stop_status::blocked, stop_detail::lock}),
                    thread_table::nobody, {release.thread, release.hold}))
    own->time += folded.waits.total;
}

void wait_meter::on(const graph::spun& spin) {
  const graph::context& self = *spin.of;
  wait_figures& row = row_for(self.scope != nullptr ? *self.scope : *self.part.place, spinning);
  const std::uint64_t length = std::max(spin.during.to - spin.during.from, spin.cpu_time);
  row.wait.add(length);
  row.longest.offer(spin.during.from, spin.during.to);
  if (listener != nullptr)
    listener->on_wait({.place = row.place,
                       .why = spinning,
                       .duration = length,
                       .from = spin.during.from,
                       .of = &self,
                       .source = evidence::inferred});
  if (spin.awaited == nullptr) return;
  if (share* const own = share_for(row, self.thread, {spin.awaited->thread})) own->time += length;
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
  const std::uint64_t stall = stalled_until(self.since) - stalled_;
  stalled_ += stall;
  ++active_;
  its.ran_before = self.ran;
  // Handing work to a sleeping thread makes a short stall, which is not where the work came from.
  if (stall == 0 || its.was_woken ||
      (stall < last_stall_ / 10 && stall < 2 * threshold::longer_than_a_wake_up))
    return;
  ended_stall_ = its.last_wait;
  last_stall_ = stall;
}

void wait_meter::end_activity(const graph::context& self, waiter& its) {
  const std::uint64_t work = self.ran - its.ran_before;
  if (its.last_wait != nullptr) its.last_wait->work_after += work;
  if (ended_stall_ != nullptr) ended_stall_->work_after_stall += work;
  its.stalled_before = stalled_;
  if (--active_ != 0) return;
  stalled_since_ = self.since;
  last_to_stop_ = &self;
}

/// Null beyond a limit, and in the rare case that two have one hash.
wait_meter::share* wait_meter::share_for(wait_figures& row, std::uint32_t thread,
                                         wait_cause cause) {
  highest_thread_ = std::max(thread, highest_thread_);
  const std::size_t most_shares = 100'000 + 4 * std::size_t{highest_thread_};
  const std::uint64_t places =
      std::uint64_t{row.place->index} << 48U |
      std::uint64_t{cause.hold != nullptr ? cause.hold->index + 1 : 0} << 32U |
      static_cast<std::uint64_t>(row.why.status) << 8U | static_cast<std::uint64_t>(row.why.detail);
  const std::uint64_t key =
      (std::uint64_t{thread} << 32U | cause.thread) + hash_of(places ^ places >> 29U);
  if (share* known = shares_.find(key))
    return known->row == &row && known->waiter == thread && known->cause == cause ? known : nullptr;
  if (shares_.size() >= most_shares) return nullptr;
  return &(*shares_.insert(key).first = {&row, thread, cause});
}

void wait_meter::add_sample(const graph::context& doer, std::uint64_t time,
                            const std::string& function) {
  constexpr std::size_t most_of_a_thread = 32;
  constexpr std::size_t most_threads_kept = 4096;
  if (samples_.size() == most_threads_kept) samples_.clear();
  auto& its = samples_[doer.thread];
  if (its.size() == most_of_a_thread) its.erase(its.begin());
  its.emplace_back(time, function);
}

void wait_meter::take_samples_of_holder(std::uint32_t holder, std::uint64_t from,
                                        wait_figures& row) {
  constexpr std::size_t most_functions = 200;
  const auto known = samples_.find(holder);
  if (known == samples_.end()) return;
  for (auto& its = known->second; !its.empty() && its.back().first >= from; its.pop_back())
    if (row.of_holders.size() < most_functions || row.of_holders.contains(its.back().second))
      ++row.of_holders[its.back().second];
}

void wait_meter::on(const graph::wait_ended& ended) {
  const graph::context& self = *ended.of;
  waiter& its = waiters_[self.head];
  const auto [from, resumed_at] = ended.wait;
  // A lock is not had before the run.
  const bool ends_at_wake_up = ended.cause != nullptr && !self.why.is_lock();
  const std::uint64_t blamed_until = ends_at_wake_up ? ended.cause->time : resumed_at;
  const std::uint64_t to = ended.has_messages ? resumed_at : blamed_until;
  const wait_causes::explained_wait& explained = causes_.explain(ended, blamed_until);
  its.was_woken = ended.cause != nullptr;
  if (to == from) return;
  const std::uint64_t waited = !its.was_woken && is_transfer(self.why.status, self.why.detail)
                                   ? clock_->wait_in_transfer(self.engine, to - from)
                                   : to - from;
  wait_figures& row = row_for(self.place_of_wait(), self.why);
  row.wait.add(waited);
  row.longest.offer(from, to);
  if (listener != nullptr) [[unlikely]]
    listener->on_wait({row.place, row.why, waited, 1, from, &self, ended.cause, ended.awaited,
                       ended.source, ended.is_idle});
  row.has_messages = row.has_messages || ended.has_messages;
  if (self.wait_site != nullptr && !self.is_helper) row.usual_site.add(self.wait_site_id, waited);
  if (ended.is_idle) row.idle += waited;
  if (self.why.detail == stop_detail::idle) idle_threads_.insert(self.thread);
  if (self.why.is_lock() && ended.awaited == nullptr && ended.cause != nullptr)
    take_samples_of_holder(ended.cause->thread, from, row);
  row.while_busy += waited - std::min(ended.beside_idle_cpu, waited);
  const auto share_of = [&](wait_cause cause) {
    share*& last = its.last_share;
    if (last == nullptr || last->row != &row || last->waiter != self.thread || last->cause != cause)
      last = share_for(row, self.thread, cause);
    return last;
  };
  explained.for_each([&](wait_cause cause, std::uint64_t time) {
    share* own = share_of(cause);
    if (own == nullptr) return;
    own->time += std::min(time, waited);
    own->longest = std::max(std::min(time, waited), own->longest);
  });
  if (ended.cause != nullptr)
    if (share* own = share_of({ended.cause->thread, ended.cause->hold})) ++own->wake_ups;
  its.last_wait = &row;
  if (!its.was_woken) add_unwoken(ended, row, waited, to);
}

void wait_meter::add_unwoken(const graph::wait_ended& ended, wait_figures& row,
                             std::uint64_t waited, std::uint64_t to) {
  const graph::context& self = *ended.of;
  row.unwoken += waited;
  if (!self.is_helper) row.unwoken_of_workers += waited;
  if (ended.is_outside) row.outside += waited;
  row.stalled += std::min(stalled_until(to) - waiters_[self.head].stalled_before, waited);
  if (!ended.is_cut_short || last_to_stop_ != &self) return;
  row.is_last = true;
  final_stall_ = to - ended.wait.from;
}

void wait_meter::forget_counts() {
  for (wait_figures& each : rows_)
    each = {.why = each.why, .place = each.place, .wait = {}, .longest = {}};
}

run_waits wait_meter::finish() const {
  run_waits all;
  all.stalled = stalled_ + final_stall_;
  all.idle_threads = idle_threads_;
  std::vector<const wait_figures*> ranked;
  for (const wait_figures& each : rows_)
    if (each.wait.total != 0) ranked.push_back(&each);
  std::ranges::stable_sort(ranked, std::greater{}, [](const wait_figures* each) {
    return std::pair(each->wait.total - each->idle, each->wait.total);
  });
  std::unordered_map<const wait_figures*, std::size_t> places;
  for (const wait_figures* each : ranked) {
    places[each] = all.rows.size();
    all.rows.push_back(*each);
    all.work_after_stall += each->work_after_stall;
  }

  using cause_key = std::tuple<std::size_t, std::uint32_t, std::uint32_t>;
  std::map<cause_key, std::pair<wait_cause, std::uint64_t>> causes;
  shares_.for_each([&](const share& each) {
    const auto place = places.find(each.row);
    if (place == places.end()) return;
    const site* hold = each.cause.hold;
    auto& sum = causes[{place->second, each.cause.thread, hold != nullptr ? hold->index + 1 : 0}];
    sum = {each.cause, sum.second + each.time};
    if (each.cause.thread != thread_table::nobody && !each.row->why.is_lock() &&
        !each.row->why.is_for_work_of_others() && each.row->why != spinning && !each.row->why.mpi())
      all.between_threads.push_back(
          {each.waiter, each.cause.thread, place->second, each.time, each.wake_ups, each.longest});
  });
  for (const auto& [key, sum] : causes) all.rows[std::get<0>(key)].causes.push_back(sum);
  for (wait_figures& row : all.rows)
    std::ranges::stable_sort(row.causes, std::greater{},
                             [](const auto& each) { return each.second; });
  return all;
}

} // namespace tscope::eventlog
