// Makes one consistent history of facts, which may repeat each other or be missing.
//
// A fork is the creation of a context. The end of a process is an arrival at a gate, which its
// parent passes on reaping it. Whoever ends a wait logs a wake-up.
#pragma once

#include "recorder/threads/channels.hpp"
#include "recorder/threads/job_accounts.hpp"

namespace tscope::recorder {

class history {
public:
  history(pid_t root, std::uint64_t tick) : accounts(root, tick) {}

  /// In any order.
  void add(fact each);
  /// A fact from before `time` that comes later still is taken to be of that time.
  void advance(std::uint64_t time);

  [[nodiscard]] std::uint64_t now() const { return now_; }
  /// `time`, unless the job's last thread has ended. The recorder may hear of that much later.
  [[nodiscard]] std::uint64_t end_of_job_or(std::uint64_t time) const;
  [[nodiscard]] std::uint64_t processes() const { return processes_; }
  [[nodiscard]] std::uint64_t threads() const { return serial_; }
  /// The commands of the processes that have not ended, by pid.
  [[nodiscard]] std::map<pid_t, std::string> live_commands() const;

  step_queue steps;
  job_accounts accounts;

private:
  struct reaping {
    std::uint64_t time;
    usage used;
  };

  void take(const fact& of, const began& start);
  void take(const fact& of, const followed& change);
  void take(const fact& of, const switched& change);
  void take(const fact& of, const renamed& change);
  void take(const fact& of, const seen_waiting& wait);
  void take(const fact& of, const ended& end);
  void take(const fact& of, const account_read& reading);
  void take(const fact& of, const process_read& reading);
  void take(const fact& of, const pipes_read& reading);
  void take(const fact& of, const round_ended& round);
  void take(const fact& of, const sampled& sample);
  void take(const fact& of, const attached& hooks);
  void take(const fact& of, const detached& hooks);
  void take(const fact& /*of*/, const logged& /*events*/) {}
  void take(const fact& /*of*/, const in_call& /*call*/) {}
  void take(const fact& of, const paused& change);
  void take(const fact& of, const spun& change);
  void take(const fact& of, const woke& wake_up);
  void take(const fact& /*of*/, const all_wakers& change) { has_all_wakers_ = change.is_so; }
  void take(const fact& of, const signalled& signal);
  void take(const fact& of, const woken_on& wait);
  void take(const fact& of, const began_waiting& wait);
  void take(const fact& of, const waited& wait);
  void take(const fact& of, const about_to_exit& exit);

  job_process& begin_process(pid_t id, pid_t parent);
  void enter(job_thread& thread, thread_state state);
  void follow(job_thread& thread, bool is_followed);
  void run(job_thread& thread);
  void stop(job_thread& thread, thread_state state);
  /// Where the thread seems to be off its CPU, it runs for an instant.
  void add_step_of(job_thread& thread, step fresh);
  void rename(job_thread& thread);
  void note_exec(const fact& of, job_process& process);
  void finish(job_thread& thread);
  void finish_all_but(job_process& process, pid_t spared);
  void hand_over_to_parent(const job_thread& last, job_process& process);
  void forget_long_ended();

  void begin_wait(job_thread& thread);
  void end_wait(job_thread& thread);
  void add_wake_up(job_thread& sleeper, kernel_wake_up told);
  /// False unless a thread of the job is then known to have ended the wait.
  bool wake_by_signal(const job_thread& sleeper, channel_key key, past_wait wait, wait_sort ends);
  void wake_by_last_user(const job_thread& sleeper, channel_key key, wait_sort ends);
  const job_thread* just_ended(std::uint64_t from, std::uint64_t to);
  void wake_by_end_of_process(const job_thread& sleeper);
  bool wake_by_errand(const job_thread& sleeper);
  void infer_wake_up(const job_thread& waker, const job_thread& sleeper, wait_sort ends);
  bool explain_last_wake_up(const job_thread& thread);

  facts coming_;
  /// The ends of processes that are still freeing their memory.
  std::multimap<std::uint64_t, fact> put_off_;
  /// Those that are among `coming_`, by child.
  std::unordered_map<pid_t, reaping> reapings_;
  std::uint64_t now_ = 0;
  /// The last thread of the latest, and when.
  std::pair<pid_t, std::uint64_t> ended_process_{};
  /// The latest time that a thread of the job woke a worker of the kernel.
  kernel_wake_up errand_{};
  job job_;
  channel_signals channels_;
  /// The latest for a thread that had yet to block.
  std::pair<pid_t, kernel_wake_up> early_wake_up_{};
  /// In the order of their ends.
  std::deque<pid_t> ended_;
  std::uint32_t serial_ = 0;
  std::uint64_t processes_ = 0;
  bool are_all_followed_ = false;
  bool has_all_wakers_ = false;
};

} // namespace tscope::recorder
