// The account of each thread, and one for the whole job. A thread that ends takes its own with it,
// so its last comes from what its parent is told on reaping it, or else from its runs.
#pragma once

#include "recorder/threads/job.hpp"

namespace tscope::recorder {

class job_accounts {
public:
  /// `tick` is that of the kernel's timer.
  job_accounts(pid_t root, std::uint64_t tick) : root_(root), tick_(tick) {}

  /// Before each change of its state.
  static void count_until(job_thread& thread, std::uint64_t time);

  void note_reading(job_thread& thread, kernel::thread_account account, std::uint64_t time);
  void note_reading(job_process& process, std::uint64_t cpu);
  /// A round that was read after the job's end counts only until then.
  void note_round(const round_ended& round, std::uint64_t read_at, std::uint64_t until);

  /// For a process's last thread: the CPU time that `reaped` has, and its runs so far do not.
  static std::uint64_t still_to_run(const job_thread& last, const job_process& process,
                                    const usage& reaped);
  /// `reaped` is null unless this is the last thread of its process, and that is known.
  void note_end(job_thread& thread, job_process& process, const usage* reaped, std::uint64_t time);
  /// For a child whose end counted only a part of that.
  void note_late_usage(job_process& parent, const usage& surplus);

  std::string take_events() { return std::exchange(events_, {}); }

private:
  static std::uint64_t estimated_cpu(const job_thread& thread);
  static void take_off_surplus(job_thread& thread, kernel::thread_account& account,
                               std::uint64_t time);
  void add_event(const job_thread& thread, bool has_ended);

  pid_t root_;
  std::uint64_t tick_;
  std::uint64_t cpu_ = 0;
  round_ended round_;
  std::optional<std::uint64_t> round_at_;
  std::string events_;
};

} // namespace tscope::recorder
