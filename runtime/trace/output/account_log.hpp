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
  /// Those beyond it show only in the process's total.
  static constexpr std::size_t max_threads = 32768;

  struct thread {
    pid_t id = 0;
    kernel::thread_account account;
    std::uint64_t first_read_at = 0;
    std::uint64_t read_at = 0;
    /// The first reading that had these figures.
    std::uint64_t changed_at = 0;
    /// It has not run since the reading before. Unless the log is a ring, this one is no event.
    bool is_idle = false;

    [[nodiscard]] bool is_of_tracer() const;
  };

  /// Starts on a new log, with a first reading.
  void begin(const shared_state& state, bool has_switches);

  /// Whether enough time has passed that a reading costs a hundredth of it.
  [[nodiscard]] bool is_due(std::uint64_t now) const { return now >= due_at_; }

  /// Replaces the events. None is stamped later than `end`, which the last reading has.
  void read(std::optional<std::uint64_t> end = std::nullopt);

  /// In place of a reading, once the process has gone.
  void end_all();
  void note_children_cpu(std::uint64_t total) { children_.note(total); }

  /// They last until the next reading.
  std::string_view take_events() { return {events_, std::exchange(events_end_, events_)}; }

  [[nodiscard]] std::span<const thread> threads() const { return known_; }

private:
  void add_event(const thread& known, bool has_ended = false);
  void note_end(const thread& gone);
  void add_children(std::uint64_t time);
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
