// The totals that the kernel keeps, which need no privilege. Nothing here allocates, and times are
// nanoseconds.
#pragma once

#include "kernel/proc_ids.hpp"
#include "support/cpu_mask.hpp"
#include "support/fixed_text.hpp"
#include "support/small_file.hpp"

#include <cstdint>
#include <optional>

namespace tscope::kernel {

struct thread_account {
  std::uint64_t cpu = 0;
  std::uint64_t in_kernel = 0;
  /// It lacks a wait for a CPU that is still going on.
  std::uint64_t runnable = 0;
  std::uint64_t page_faults = 0;
  std::uint64_t blocks = 0;
  std::uint64_t preemptions = 0;
  /// On a CPU, or waiting for one.
  bool is_running = false;
  /// If not, `cpu` is as of the last timer tick.
  bool is_exact = true;
  bool is_exiting = false;
  /// It is a zombie.
  bool has_ended = false;
  fixed_text<15> name;
};

thread_account account_of_this_thread();

/// The names in a folder of /proc that are numbers.
class numbered_entries {
public:
  explicit numbered_entries(const char* path) : folder_(path) {}

  std::optional<int> next();
  [[nodiscard]] int folder() const { return folder_.descriptor(); }

private:
  input_file folder_;
  std::string_view unread_;
  alignas(std::uint64_t) std::array<char, 1024> entries_{};
};

/// The threads of a process, oldest first. One may be skipped if another ends meanwhile.
class thread_list {
public:
  explicit thread_list(pid_t process, unsigned depth = depth_below_proc());

  /// Its id as this process knows it.
  std::optional<pid_t> next();

  /// Brings an account up to date, which is quick if its thread has not run. False if the thread
  /// has gone. Where /proc is another namespace's, it must be the one that `next` gave last.
  bool update(pid_t thread, thread_account& account) const;

private:
  numbered_entries entries_;
  bool is_own_process_;
  unsigned depth_;
  pid_t last_in_proc_ = 0;
};

/// With that of its threads that have ended.
std::optional<std::uint64_t> cpu_time_of(pid_t process);

/// Of the children that it has waited for, to a hundredth of a second. It also serves a zombie.
std::uint64_t children_cpu_time_of(pid_t process);

struct unused_time {
  std::uint64_t idle = 0;
  /// By a hypervisor.
  std::uint64_t stolen = 0;
};

/// The sums since boot, to a hundredth of a second.
unused_time unused_time_of(const cpu_mask& cpus);

std::uint64_t timer_tick();

} // namespace tscope::kernel
