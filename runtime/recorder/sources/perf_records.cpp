#include "recorder/sources/perf_records.hpp"

#include <sys/epoll.h>

#include <set>
#include <thread>

namespace tscope::recorder {
namespace {

/// A user may lock 516 KiB for each CPU, which all recorders share.
constexpr std::size_t largest_ring = std::size_t{512} << 10U;
constexpr std::size_t smallest_ring = std::size_t{32} << 10U;

std::size_t cpu_count() {
  return static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF));
}

std::vector<pid_t> threads_of(const std::vector<pid_t>& processes) {
  std::vector<pid_t> threads;
  for (const pid_t process : processes)
    for (kernel::thread_list alive(process); const auto each = alive.next();)
      threads.push_back(*each);
  return threads;
}

} // namespace

bool perf_records::add(perf_ring& ring, pid_t thread, int cpu, std::size_t size) {
  perf_event_attr wanted = event_for(per_second_, size, in_kernel_too_);
  wanted.inherit = cpu >= 0;
  const bool is_first = ring.descriptor() < 0;
  if (!ring.add(wanted, thread, cpu, size)) {
    if (errno != EACCES || !std::exchange(in_kernel_too_, false)) return false;
    return add(ring, thread, cpu, size);
  }
  epoll_event filling{.events = EPOLLIN | EPOLLET, .data = {.fd = -1}};
  if (is_first) epoll_ctl(poller_, EPOLL_CTL_ADD, ring.descriptor(), &filling);
  for (const std::uint16_t id : {points_.waking, points_.packet}) {
    if (!has_wakers()) break;
    perf_event_attr more = event_for_tracepoint(id);
    more.inherit = wanted.inherit;
    if (!ring.add(more, thread, cpu, size) && (errno == EACCES || errno == EPERM)) points_ = {};
  }
  return true;
}

bool perf_records::open_for_all(const std::vector<pid_t>& threads) {
  by_cpu_.resize(cpu_count());
  int cpu = 0;
  for (perf_ring& ring : by_cpu_) {
    for (const pid_t thread : threads)
      if (!add(ring, thread, cpu, size_for_cpu_) && errno != ENODEV && errno != ESRCH) return false;
    ++cpu;
  }
  return true;
}

bool perf_records::start(const std::function<std::vector<pid_t>()>& list_processes,
                         bool wants_wakers) {
  const std::lock_guard lock(mutex_);
  if (wants_wakers) points_ = find_tracepoints().value_or(tracepoints{});
  const auto most_events = static_cast<std::size_t>(
      std::min(sysconf(_SC_OPEN_MAX) / 2 / static_cast<long>(events_in_a_set()), 4096L));
  size_for_cpu_ = largest_ring;
  std::set<pid_t> opened;
  // A thread that starts meanwhile may not have inherited every event, so it gets its own.
  for (int pass = 0; pass < 16 && !follows_all_; ++pass) {
    std::vector<pid_t> threads = threads_of(list_processes());
    std::erase_if(threads, [&](pid_t each) { return !opened.insert(each).second; });
    follows_all_ = threads.empty();
    if (opened.size() * cpu_count() > most_events) break;
    if (open_for_all(threads)) continue;
    if (const int error = errno; error != ENOMEM) {
      by_cpu_.clear();
      errno = error;
      return false;
    }
    if (size_for_cpu_ == smallest_ring) break;
    size_for_cpu_ /= 2;
    by_cpu_.clear();
    opened.clear();
  }
  if (!follows_all_) by_cpu_.clear();
  perf_ring trial;
  is_allowed_ = follows_all_ || add(trial, list_processes().front(), -1, smallest_ring);
  return is_allowed_;
}

void perf_records::follow(pid_t process, pid_t thread, facts& into) {
  const std::lock_guard lock(mutex_);
  const auto most_events =
      static_cast<std::size_t>(sysconf(_SC_OPEN_MAX)) * 5 / 8 / events_in_a_set();
  if (!is_allowed_ || follows_all_ || by_thread_.contains(thread) ||
      by_thread_.size() >= most_events)
    return;
  // Each takes less of what a user may lock, the more there are.
  std::size_t size =
      std::clamp(std::bit_floor(cpu_count() * largest_ring / (4 * by_thread_.size() + 4)),
                 2 * smallest_ring, largest_ring);
  for (; size >= smallest_ring; size /= 2) {
    if (add(by_thread_[thread], thread, -1, size)) {
      into.push_back({trace::tracer.now(), process, thread, followed{true}});
      return;
    }
    const bool may_take_less = errno == ENOMEM;
    by_thread_.erase(thread);
    if (!may_take_less) break;
  }
  // It is not tried again.
  by_thread_[thread];
}

void perf_records::forget(pid_t thread) {
  if (follows_all_ || !is_allowed_) return;
  const std::lock_guard lock(mutex_);
  by_thread_.erase(thread);
}

void perf_records::drain() {
  // While the log's reader has stalled, the kernel is left to lose the rest, and to count it.
  constexpr std::size_t most_bytes = std::size_t{256} << 20U;
  const std::lock_guard lock(mutex_);
  if (harvest_.size > most_bytes) return;
  const decoding with{read_both_clocks(), only_, points_};
  const auto drain_ring = [&](ring_of_records& ring) {
    ring.drain([&](const perf_event_header& header, std::span<const char> record) {
      decode(header, record, with, ring.memory, harvest_);
    });
  };
  for (ring_of_records& each : by_cpu_) drain_ring(each);
  for (auto& [thread, each] : by_thread_) drain_ring(each);
}

bool perf_records::is_inheriting_costly(std::uint64_t new_threads, std::uint64_t now) {
  // A copy takes a few microseconds, so this is some percent of one CPU.
  constexpr std::uint64_t most_copies = 1024;
  constexpr std::uint64_t interval_ns = 100'000'000;
  // A pool of a thread for each CPU starts only once.
  const std::uint64_t for_pools = 4 * cpu_count() * cpu_count();
  if (now > counted_from_ + interval_ns) {
    counted_from_ = now;
    copies_ -= std::min(most_copies, copies_);
  }
  copies_ += new_threads * cpu_count();
  return copies_ > 4 * most_copies + for_pools;
}

perf_harvest perf_records::take(std::uint64_t time) {
  drain();
  const std::lock_guard lock(mutex_);
  perf_harvest taken = std::exchange(harvest_, {});
  // The rings are read one after another, so the later ones may have others before them yet to
  // come.
  std::ranges::stable_sort(taken.of_code, {}, &code_record::time);
  const auto later = std::ranges::upper_bound(taken.of_code, time, {}, &code_record::time);
  std::move(later, taken.of_code.end(), std::back_inserter(harvest_.of_code));
  taken.of_code.erase(later, taken.of_code.end());
  for (const fact& each : taken.of_threads)
    if (std::holds_alternative<ended>(each.what))
      for (ring_of_records& ring : by_cpu_) ring.memory.samplers.erase(each.thread);
  if (follows_all_ && is_inheriting_costly(taken.new_threads, time)) {
    follows_all_ = false;
    taken.of_threads.push_back({time, 0, 0, followed{false}});
    // Closing one waits for the kernel for some milliseconds.
    std::thread([unwanted = std::exchange(by_cpu_, {})] {}).detach();
  }
  return taken;
}

} // namespace tscope::recorder
