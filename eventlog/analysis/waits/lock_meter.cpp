#include "analysis/waits/lock_meter.hpp"

namespace tscope::eventlog {

lock_meter::lock_state& lock_meter::state_of(const graph::lock& record) {
  if (record.slot >= locks_.size()) locks_.resize(record.slot + 1);
  return locks_[record.slot];
}

/// Beyond a limit, new sites count as the last.
hold_figures& lock_meter::holds_at(lock_state& lock, const site& place) {
  constexpr std::size_t most_sites = 256;
  constexpr std::size_t most_rows = 100'000;
  std::vector<hold_figures>& holds = lock.figures.holds;
  const auto found = std::ranges::find(holds, &place, &hold_figures::place);
  if (found != holds.end()) return *found;
  if (holds.empty() || (holds.size() < most_sites && ++rows_ < most_rows))
    holds.push_back({.place = &place});
  return holds.back();
}

void lock_meter::on(const graph::lock_wait_began& began) {
  lock_state& lock = state_of(*began.awaited);
  lock.id = began.awaited->id;
  queue& side = lock.side(began.is_reader);
  ++side.waiters;
  side.sum_of_starts += began.time;
}

void lock_meter::end_wait(const graph::wait_ended& ended) {
  const auto [from, to] = ended.wait;
  site& place = ended.of->place_of_wait();
  place.figures.lock_waits.add(to - from);
  place.figures.longest_lock_wait.offer(from, to);
  if (ended.awaited == nullptr) return;

  lock_state& lock = state_of(*ended.awaited);
  queue& side = lock.side(ended.of->why.is_reader());
  const std::uint64_t start = std::max(from, side.settled_at);
  --side.waiters;
  side.sum_of_starts -= start;
  if (ended.cause != nullptr && ended.cause->hold != nullptr)
    holds_at(lock, *ended.cause->hold).waiting_caused += to - start;
  ++lock.figures.wait_count;
  lock.figures.waited += to - from;
  lock.figures.waited_by_site[&place] += to - from;
}

void lock_meter::on(const graph::hold_ended& ended) {
  lock_state& lock = state_of(*ended.of);
  const std::uint64_t now = ended.held.to;
  const std::uint64_t from =
      std::max({ended.held.from, start_, ended.is_shared ? 0 : lock.writers.settled_at});
  const std::uint64_t work = holds_.of(ended, from);
  hold_figures& holds = holds_at(lock, *ended.place);
  ++holds.count;
  holds.held += now - from;
  holds.work += work;
  holds.longest.offer(from, now);
  if (listener != nullptr)
    listener->on_hold({holds.place, ended.of, ended.by, now - from, 1, from, ended.is_shared});
  holds.waiting_caused += lock.writers.settle(now);
  if (ended.is_shared) return;
  holds.waiting_caused += lock.readers.settle(now);
  lock.figures.exclusive_work += work;
}

void lock_meter::on(const graph::short_holds& more) {
  lock_state& lock = state_of(*more.of);
  hold_figures& holds = holds_at(lock, *more.place);
  holds.count += more.sums.count;
  holds.held += more.sums.held;
  holds.work += more.sums.held;
  if (listener != nullptr)
    listener->on_hold({holds.place, more.of, more.by, more.sums.held, more.sums.count, std::nullopt,
                       more.sums.is_shared != 0});
  if (more.sums.is_shared == 0) lock.figures.exclusive_work += more.sums.held;
  lock.figures.wait_count += more.sums.waits;
  lock.figures.waited += more.sums.waited;
  lock.figures.waited_briefly += more.sums.waited;
  if (more.sums.waited != 0) lock.figures.waited_by_site[more.place] += more.sums.waited;
}

void lock_meter::on(const graph::lock_waits_folded& folded) {
  lock_figures& figures = figures_of(*folded.awaited);
  figures.wait_count += folded.waits.count;
  figures.waited += folded.waits.total;
  figures.waited_by_site[folded.place] += folded.waits.total;
}

std::set<std::uint64_t> lock_meter::awaited() const {
  std::set<std::uint64_t> ids;
  for (const lock_state& each : locks_)
    if (each.writers.waiters + each.readers.waiters != 0) ids.insert(each.id);
  return ids;
}

void lock_meter::forget_counts() {
  for (lock_state& each : locks_) each.figures = {};
}

std::vector<lock_figures> lock_meter::finish() const {
  std::vector<lock_figures> all;
  for (std::uint32_t index = 0; index < locks_.size(); ++index) {
    if (locks_[index].figures.holds.empty()) continue;
    lock_figures& figures = all.emplace_back(locks_[index].figures);
    figures.index = index;
    std::ranges::stable_sort(figures.holds, std::greater{}, [](const hold_figures& holds) {
      return holds.waiting_caused + holds.held;
    });
  }
  std::ranges::stable_sort(all, std::greater{}, &lock_figures::waited);
  return all;
}

} // namespace tscope::eventlog
