// The kernel's records of a job's threads.
//
// An event that new threads inherit misses nothing, but it needs a copy for each CPU, in each
// thread. Where that would slow the start of threads, or take too many descriptors, each thread
// that is seen to work gets one event instead, from then on.
#pragma once

#include "recorder/sources/perf_decoder.hpp"

#include <functional>
#include <list>

namespace tscope::recorder {

/// Any thread may call `drain`. The other members are for one thread.
class perf_records {
public:
  /// `poller` is an epoll descriptor, which is told when a ring needs draining. `only` is as in
  /// `decoding`.
  perf_records(int poller, std::uint32_t samples_per_second, pid_t only)
      : poller_(poller), per_second_(samples_per_second), only_(only) {}

  /// False with `errno` set, if the kernel refuses.
  bool start(const std::function<std::vector<pid_t>()>& list_processes, bool wants_wakers);
  [[nodiscard]] bool follows_all() const { return follows_all_; }
  [[nodiscard]] bool has_wakers() const { return points_.waking != 0; }
  /// An ordinary user gets no samples of time in the kernel.
  [[nodiscard]] bool lacks_kernel_time() const { return !in_kernel_too_; }

  /// Unless it follows all, or has been refused.
  void follow(pid_t process, pid_t thread, facts& into);
  void forget(pid_t thread);

  void drain();
  /// All that has happened until `time`, which has passed, and some facts from later.
  perf_harvest take(std::uint64_t time);

private:
  struct ring_of_records : perf_ring {
    ring_memory memory;
  };

  /// False with `errno` set.
  bool open_for_all(const std::vector<pid_t>& threads);
  bool add(perf_ring& ring, pid_t thread, int cpu, std::size_t size);
  [[nodiscard]] std::size_t events_in_a_set() const { return has_wakers() ? 3 : 1; }
  [[nodiscard]] bool is_inheriting_costly(std::uint64_t new_threads, std::uint64_t now);

  int poller_;
  std::uint32_t per_second_;
  pid_t only_;
  /// Zeros if we may not have them.
  tracepoints points_;
  std::size_t size_for_cpu_ = 0;
  bool in_kernel_too_ = true;
  bool is_allowed_ = false;
  bool follows_all_ = false;
  std::uint64_t counted_from_ = 0;
  std::uint64_t copies_ = 0;

  std::mutex mutex_;
  std::list<ring_of_records> by_cpu_;
  std::unordered_map<pid_t, ring_of_records> by_thread_;
  perf_harvest harvest_;
};

} // namespace tscope::recorder
