// The threads and processes of a job, as they stand at one moment of its history.
#pragma once

#include "recorder/threads/facts.hpp"
#include "recorder/threads/steps.hpp"

#include <optional>
#include <set>
#include <unordered_map>

namespace tscope::recorder {

/// The end of a wait with no known waker. If the thread only ends after it, it was told to, or was
/// killed by another's exit.
struct unexplained_wake_up {
  std::uint64_t time = 0;
  /// The thread that may have done so, or 0, and the step that its wake-up would come before.
  std::uint32_t suspect = 0;
  step_queue::place before{};
  /// The runs that have ended since.
  std::uint64_t ran = 0;
};

/// From a stop to the next run.
struct past_wait {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  step_queue::place stop{};
  step_queue::place run{};
};

/// What the kernel has said of a thread's latest wake-up.
struct kernel_wake_up {
  std::uint64_t time = 0;
  pid_t waker = 0;
  step_queue::place step{};
};

struct job_thread {
  pid_t id = 0;
  pid_t process = 0;
  std::uint32_t serial = 0;
  /// As the kernel has it, and as the log does.
  std::string own_name{};
  std::string name{};

  thread_state state = thread_state::fresh;
  std::uint64_t since = 0;
  /// The kernel's records tell of its switches, which are otherwise estimates.
  bool is_followed = false;
  /// That of its hooks, or 0.
  std::uint64_t stream = 0;
  /// Its last stop, or its end.
  step_queue::place stop{};
  /// Until its next wait. Being preempted is none.
  std::optional<unexplained_wake_up> wake_up{};
  past_wait last_wait{};
  /// Of its present wait, or while it runs, of its last.
  std::optional<kernel_wake_up> woken{};
  /// The kernel would have said so if a thread of the job had ended that wait, except by ending.
  bool has_all_wakers = false;
  /// The kernel's records of it have ended.
  bool is_ending = false;
  /// What it would wait on if it blocked in its latest read or write, or 0.
  channel_key awaited = 0;
  /// What is known of its present wait, or while it runs, of its next.
  seen_waiting wait{wait_kind::unknown};
  /// The last that it was seen in. It stands in for waits that are too short to be seen.
  seen_waiting usual_wait{wait_kind::unknown};
  /// A process that it has started since its last wait, and may be waiting for in vfork.
  pid_t just_started = 0;

  /// Its last reading, and the times that its switches have added since.
  kernel::thread_account account{};
  std::uint64_t read_at = 0;
  /// An exec gives the first thread's id to the caller, whose account then has what was counted
  /// under its own. This is what to take off, modulo 2 to the 64th.
  kernel::thread_account surplus{};
  bool has_new_account = false;
  bool is_idle = false;
  std::uint64_t on_cpu = 0;
  std::uint64_t preempted = 0;
  std::uint64_t counted_until = 0;
  /// On a CPU, while the hypervisor or an interrupt had that. It counts as waiting for one.
  std::uint64_t stolen = 0;

  /// Whether the kernel's word leaves room for the other to have woken it.
  [[nodiscard]] bool may_be_woken_by(const job_thread& other) const {
    return woken ? woken->waker == other.id : !has_all_wakers || other.is_ending;
  }

  /// Since an unexplained wake-up, it has run no longer than it takes to end.
  [[nodiscard]] bool ran_only_to_exit(std::uint64_t now) const {
    constexpr std::uint64_t only_to_end = 500'000;
    const std::uint64_t present_run = state == thread_state::on_cpu ? now - since : 0;
    return wake_up && wake_up->ran + present_run <= only_to_end;
  }
};

struct job_process {
  struct ended_child {
    std::uint32_t gate;
    /// Nothing if it predates the log.
    std::optional<usage> counted;
  };

  pid_t parent = 0;
  std::string command{};
  /// It has forked from its parent, and not gone on to an exec.
  bool is_copy = false;
  bool predates_log = false;
  std::set<pid_t> live_threads{};
  /// The thread that has called `exit`.
  pid_t exiting_thread = 0;
  /// One that is on a CPU, or else the last to leave one.
  pid_t latest_thread = 0;
  /// The last to take or leave a CPU, of those that were more than barely awake.
  pid_t latest_worker = 0;
  /// The last of its own threads to end of its own accord, and the last thread of the last child to
  /// end.
  pid_t ended_thread = 0;
  pid_t ended_child_thread = 0;
  std::vector<pipe_end> pipes{};
  /// Its waits are noted, so each child's end is a gate that it will pass.
  bool has_hooks = false;
  std::map<pid_t, ended_child> unreaped{};
  /// The kernel's records of it have ended, but its memory is still being freed.
  bool is_ending = false;

  /// Its part of the job's CPU time so far.
  std::uint64_t counted_cpu = 0;
  usage of_ended_threads{};
  usage of_children{};
};

struct job {
  /// Those that have ended stay for a while.
  std::unordered_map<pid_t, job_thread> threads;
  std::unordered_map<pid_t, job_process> processes;
  std::multimap<pipe_end, pid_t> holders;

  job_thread* thread(pid_t id) {
    const auto found = threads.find(id);
    return found != threads.end() ? &found->second : nullptr;
  }

  job_thread* live_thread(pid_t id) {
    job_thread* const found = thread(id);
    return found != nullptr && found->state != thread_state::ended ? found : nullptr;
  }

  job_process* live_process(pid_t id) {
    const auto found = processes.find(id);
    return found != processes.end() && !found->second.live_threads.empty() ? &found->second
                                                                           : nullptr;
  }

  job_process& process_of(const job_thread& member) { return processes[member.process]; }

  /// Such as "gzip -9", "python3 job.py [fork]", or for other threads than the first, "java [GC]".
  std::string name_in_tree(const job_thread& member) {
    constexpr std::size_t longest_command = 50;
    const job_process& process = process_of(member);
    if (process.command.empty()) return member.own_name;
    std::string command = process.command;
    if (command.size() > longest_command)
      command.replace(longest_command - 3, command.size(), "...");
    if (member.id == member.process) return process.is_copy ? command + " [fork]" : command;
    const job_thread* first = thread(member.process);
    if (member.own_name.empty() || first == nullptr || first->own_name == member.own_name)
      return command + " [thread]";
    return command.substr(0, command.find(' ')) + " [" + member.own_name + "]";
  }

  void set_pipes(pid_t process, std::vector<pipe_end> ends) {
    std::vector<pipe_end>& held = processes[process].pipes;
    for (const pipe_end& each : held) {
      const auto [first, last] = holders.equal_range(each);
      holders.erase(
          std::find_if(first, last, [&](const auto& entry) { return entry.second == process; }));
    }
    held = std::move(ends);
    for (const pipe_end& each : held) holders.emplace(each, process);
  }
};

} // namespace tscope::recorder
