// Reads the kernel's totals for each thread of the process, and makes events of those that have
// changed. It allocates nothing, so that a signal handler can close the log.
#pragma once

#include "kernel/children_cpu.hpp"
#include "kernel/cpu_quota.hpp"
#include "trace/shared/account_event.hpp"
#include "trace/shared/shared_state.hpp"

#include <utility>

namespace tscope::trace {

class account_log {
public:
  /// Starts on a new log, with a first reading.
  void begin(const shared_state& state);

  /// Whether enough time has passed that a reading costs a hundredth of it.
  [[nodiscard]] bool is_due(std::uint64_t now) const { return now >= due_at_; }

  /// Replaces the events. None is stamped later than `end`, which the last reading has.
  void read(std::optional<std::uint64_t> end = std::nullopt);

  /// They last until the next reading.
  std::string_view take_events() { return {events_, std::exchange(events_end_, events_)}; }

private:
  /// Those beyond it show only in the process's total.
  static constexpr std::size_t max_threads = 32768;

  struct thread {
    pid_t id = 0;
    kernel::thread_account account;
    std::uint64_t read_at = 0;
    /// It has not run since the reading before, so this one is no event.
    bool is_idle = false;

    [[nodiscard]] bool is_of_tracer() const;
  };

  void add_event(const thread& known, bool has_ended = false);
  void note_end(const thread& gone);
  void note_reading(const thread& before, thread& after);

  const shared_state* state_ = nullptr;
  cpu_mask cpus_;
  std::optional<kernel::cpu_quota> quota_;
  kernel::children_cpu children_;
  std::uint64_t due_at_ = 0;
  /// That of the tracer's threads inside the process.
  std::uint64_t own_cpu_time_ = 0;

  /// Each reading makes a new list from the old one.
  std::span<thread> known_;
  thread* spare_ = nullptr;
  char* events_ = nullptr;
  char* events_end_ = nullptr;
};

} // namespace tscope::trace
