// What is learnt of a thread from outside, whichever source it comes from.
#pragma once

#include "kernel/accounts.hpp"
#include "tree/notes.hpp"

#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace tscope::observer {

enum class thread_state : std::uint8_t { fresh, on_cpu, preempted, blocked, ended };

enum class wait_kind : std::uint8_t {
  unknown,
  child,
  pipe_read,
  pipe_write,
  poll,
  futex,
  sleep,
  input,
  output,
  disk,
  other
};

struct pipe_end {
  std::uint64_t inode;
  bool is_for_writing;

  auto operator<=>(const pipe_end&) const = default;
};

/// Several sources may tell of one thread, and the first counts.
struct began {
  /// Of the thread that created it, as far as they are known.
  pid_t creators_process = 0;
  pid_t creator = 0;
  thread_state state = thread_state::fresh;
  /// Its CPU and run-queue time before the log began.
  std::uint64_t wanted_before = 0;
};

struct switched {
  thread_state to;
};

struct renamed {
  enum class source : std::uint8_t { thread_name, exec, hook, command_line };

  source by;
  tree::command_text name;
};

struct seen_waiting {
  wait_kind kind;
};

/// These four come from the hooks.
struct hooked {};
struct began_waiting {};
struct waited {
  pid_t child; ///< 0 if it reaped none
  tree::usage used;
};
struct about_to_exit {};

/// Unless the kernel's record tells, that may have been at any time since its last reading.
struct ended {};

struct account_read {
  kernel::thread_account account;
};

struct process_read {
  std::uint64_t cpu;
};

struct pipes_read {
  std::vector<pipe_end> ends;
};

/// Every thread has been read.
struct round_ended {
  std::uint64_t of_recorder;
  std::uint64_t idle;
  std::uint64_t throttled;
};

struct observation {
  std::uint64_t time; ///< by CLOCK_MONOTONIC
  pid_t process;
  pid_t thread;
  std::variant<switched, began, renamed, seen_waiting, hooked, began_waiting, waited, about_to_exit,
               ended, account_read, process_read, pipes_read, round_ended>
      what;
};

using observations = std::vector<observation>;

} // namespace tscope::observer
