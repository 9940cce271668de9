// When each thread of the host was off its CPU. Any thread may call any member.
#pragma once

#include "kernel/switch_records.hpp"

#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>

namespace tscope::recorder {

/// Time off the CPU, by the log's clock.
struct gap {
  static constexpr std::uint64_t open = ~std::uint64_t{0};

  std::uint64_t from = 0;
  std::uint64_t to = open;
  bool is_preemption = false;

  /// Two clocks disagree a little, so an event that seems to be inside is taken to be at an end.
  [[nodiscard]] bool is_before(std::uint64_t time) const { return from + (to - from) / 2 < time; }
};

class off_cpu_times {
public:
  /// Starts on the kernel's switch records, with a thread that lasts as long as the host. False
  /// with `errno` set.
  bool follow_switches(pid_t host);
  [[nodiscard]] bool has_switches() const { return records_.is_open(); }

  /// In place of those: what two readings of a thread's account show.
  void note_asleep(pid_t thread, std::uint64_t from, std::uint64_t to);
  void note_awake(pid_t thread);
  void note_end(pid_t thread);

  /// The gaps that end after `from` and begin before `to`, oldest first.
  std::vector<gap> of(pid_t thread, std::uint64_t from, std::uint64_t to);
  void forget(pid_t thread, std::uint64_t until);
  /// Only switch records tell.
  std::optional<std::uint64_t> end_of(pid_t thread);

  /// Switches that the kernel had no room for, and gaps that were dropped here.
  std::uint64_t lost_switches();
  std::uint64_t dropped_gaps();

private:
  struct thread_times {
    std::deque<gap> gaps;
    std::optional<gap> present;
    /// Its latest switch, or without those, when it was last seen asleep.
    std::uint64_t seen_at = 0;
    bool has_ended = false;
  };

  void drain();
  void take(const kernel::context_switch& each, std::uint64_t time);
  void close_gap(thread_times& thread, std::uint64_t time);
  void end(pid_t thread);

  std::mutex mutex_;
  kernel::switch_records records_;
  std::vector<kernel::context_switch> early_;
  std::uint64_t drained_until_ = 0;
  std::unordered_map<pid_t, thread_times> threads_;
  std::deque<pid_t> ended_;
  std::uint64_t dropped_ = 0;
};

} // namespace tscope::recorder
