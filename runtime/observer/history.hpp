// Makes one consistent history of observations, which may repeat each other or be missing.
//
// A fork is the creation of a context. The end of a process is an arrival at a gate, which its
// parent passes on reaping it. Whoever ends a wait logs a wake-up.
#pragma once

#include "observer/job_accounts.hpp"

#include <deque>

namespace tscope::observer {

class history {
public:
  /// Both must outlive it. In a tree, threads go by their commands.
  history(step_queue& steps, job_accounts& accounts, bool is_tree)
      : steps_(&steps), accounts_(&accounts), is_tree_(is_tree) {}

  /// In any order, with the log's time.
  void add(observation each);
  /// Every observation before `time` must have been added.
  void advance(std::uint64_t time);

  [[nodiscard]] std::uint64_t now() const { return now_; }
  [[nodiscard]] std::uint64_t processes() const { return processes_; }
  [[nodiscard]] std::size_t live_processes() const;
  [[nodiscard]] bool has(pid_t process) { return job_.live_process(process) != nullptr; }

private:
  struct reaping {
    std::uint64_t time;
    tree::usage used;
  };

  void take(const observation& of, const began& start);
  void take(const observation& of, const switched& change);
  void take(const observation& of, const renamed& change);
  void take(const observation& of, const seen_waiting& wait);
  void take(const observation& of, const hooked& hooks);
  void take(const observation& of, const began_waiting& wait);
  void take(const observation& of, const waited& wait);
  void take(const observation& /*of*/, const about_to_exit& /*exit*/) {}
  void take(const observation& of, const ended& end);
  void take(const observation& of, const account_read& reading);
  void take(const observation& of, const process_read& reading);
  void take(const observation& of, const pipes_read& reading);
  void take(const observation& of, const round_ended& round);

  void enter(job_thread& thread, thread_state state);
  void run(job_thread& thread);
  void note_unexplained_wake_up(job_thread& thread, step_queue::place start);
  void stop(job_thread& thread, thread_state state);
  /// Where the thread seems to be off its CPU, it runs for an instant.
  void add_step_of(job_thread& thread, step fresh);
  void rename(job_thread& thread);
  bool explain_last_wake_up(const job_thread& thread);
  void finish(job_thread& thread);
  void hand_over_to_parent(const job_thread& last, job_process& process);
  void forget_long_ended();

  step_queue* steps_;
  job_accounts* accounts_;
  bool is_tree_;
  std::multimap<std::uint64_t, observation> coming_;
  /// Those that are among `coming_`, by child.
  std::unordered_map<pid_t, reaping> reapings_;
  std::uint64_t now_ = 0;
  job job_;
  /// In the order of their ends.
  std::deque<pid_t> ended_;
  std::uint32_t contexts_ = 0;
  std::uint64_t processes_ = 0;
};

} // namespace tscope::observer
