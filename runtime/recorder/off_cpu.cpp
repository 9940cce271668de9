#include "recorder/off_cpu.hpp"

#include "recorder/log_clock.hpp"

#include <thread>

#include <poll.h>

namespace tscope::recorder {

bool off_cpu_times::follow_switches(pid_t host) {
  if (!records_.open(host)) return false;
  // A pass may take seconds to read debug information, and a ring fills in less.
  std::thread([this] {
    std::vector<pollfd> rings;
    for (const int each : records_.descriptors()) rings.push_back({each, POLLIN, 0});
    while (poll(rings.data(), rings.size(), -1) > 0 && (rings.front().revents & POLLHUP) == 0) {
      const std::lock_guard lock(mutex_);
      drain();
    }
  }).detach();
  return true;
}

/// The rings are read one after another, so only the switches before the first reading are
/// complete.
void off_cpu_times::drain() {
  const same_moment now = read_both_clocks();
  records_.drain(early_);
  std::ranges::stable_sort(early_, {}, &kernel::context_switch::time);
  const auto later =
      std::ranges::upper_bound(early_, now.monotonic, {}, &kernel::context_switch::time);
  for (const kernel::context_switch& each : std::span(early_.begin(), later))
    take(each, now.log_time_of(each.time));
  early_.erase(early_.begin(), later);
  drained_until_ = now.in_log;
}

void off_cpu_times::take(const kernel::context_switch& each, std::uint64_t time) {
  using enum kernel::context_switch::kind;
  thread_times& thread = threads_[each.thread];
  thread.has_ended = false;
  thread.seen_at = time;
  if (each.is == in)
    close_gap(thread, time);
  else if (each.is == ended)
    end(each.thread);
  else
    thread.present = {.from = time, .is_preemption = each.is == preempted};
}

void off_cpu_times::close_gap(thread_times& thread, std::uint64_t time) {
  constexpr std::size_t most_gaps = 65536;
  std::optional<gap> closed = std::exchange(thread.present, std::nullopt);
  if (!closed || time < closed->from + trace::shortest_wait_ns) return;
  closed->to = time;
  thread.gaps.push_back(*closed);
  if (thread.gaps.size() <= most_gaps) return;
  thread.gaps.pop_front();
  ++dropped_;
}

/// Its gaps stay until its events have long been written.
void off_cpu_times::end(pid_t thread) {
  constexpr std::size_t most_ended = 8192;
  thread_times& gone = threads_[thread];
  gone.has_ended = true;
  gone.present.reset();
  ended_.push_back(thread);
  if (ended_.size() <= most_ended) return;
  // The id may be a new thread's by now.
  if (threads_[ended_.front()].has_ended) threads_.erase(ended_.front());
  ended_.pop_front();
}

void off_cpu_times::note_asleep(pid_t thread, std::uint64_t from, std::uint64_t to) {
  const std::lock_guard lock(mutex_);
  thread_times& sleeper = threads_[thread];
  if (!sleeper.present) sleeper.present = {.from = from};
  sleeper.seen_at = to;
  sleeper.has_ended = false;
}

void off_cpu_times::note_awake(pid_t thread) {
  const std::lock_guard lock(mutex_);
  if (const auto known = threads_.find(thread); known != threads_.end())
    close_gap(known->second, known->second.seen_at);
}

void off_cpu_times::note_end(pid_t thread) {
  const std::lock_guard lock(mutex_);
  end(thread);
}

std::vector<gap> off_cpu_times::of(pid_t thread, std::uint64_t from, std::uint64_t to) {
  const std::lock_guard lock(mutex_);
  if (has_switches() && drained_until_ < to) drain();
  const auto known = threads_.find(thread);
  if (known == threads_.end()) return {};
  const std::deque<gap>& all = known->second.gaps;
  const auto first = std::ranges::upper_bound(all, from, {}, &gap::to);
  std::vector<gap> found(first, std::ranges::lower_bound(first, all.end(), to, {}, &gap::from));
  if (const auto& present = known->second.present; present && present->from < to)
    found.push_back(*present);
  return found;
}

void off_cpu_times::forget(pid_t thread, std::uint64_t until) {
  const std::lock_guard lock(mutex_);
  const auto known = threads_.find(thread);
  if (known == threads_.end()) return;
  std::deque<gap>& all = known->second.gaps;
  all.erase(all.begin(), std::ranges::upper_bound(all, until, {}, &gap::to));
}

std::optional<std::uint64_t> off_cpu_times::end_of(pid_t thread) {
  const std::lock_guard lock(mutex_);
  if (!has_switches()) return std::nullopt;
  drain();
  const auto known = threads_.find(thread);
  return known != threads_.end() && known->second.has_ended ? std::optional(known->second.seen_at)
                                                            : std::nullopt;
}

std::uint64_t off_cpu_times::lost_switches() {
  const std::lock_guard lock(mutex_);
  return records_.lost();
}

std::uint64_t off_cpu_times::dropped_gaps() {
  const std::lock_guard lock(mutex_);
  return dropped_;
}

} // namespace tscope::recorder
