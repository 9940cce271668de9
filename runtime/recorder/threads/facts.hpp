// What the sources say of a thread. Several may say the same, and any may be missing.
#pragma once

#include "kernel/accounts.hpp"
#include "support/channel_key.hpp"
#include "trace/shared/call_note.hpp"

#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace tscope::recorder {

enum class thread_state : std::uint8_t { fresh, on_cpu, preempted, blocked, ended };

enum class wait_kind : std::uint8_t {
  unknown,
  child,
  pipe_read,
  pipe_write,
  poll,
  futex,
  lock,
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

/// Of a process and the descendants that it has waited for.
struct usage {
  std::uint64_t cpu = 0;
  std::uint64_t in_kernel = 0;
  std::uint64_t page_faults = 0;

  usage& operator+=(const usage& more) {
    cpu += more.cpu;
    in_kernel += more.in_kernel;
    page_faults += more.page_faults;
    return *this;
  }

  /// No figure goes below 0.
  [[nodiscard]] usage without(const usage& part) const {
    return {cpu - std::min(part.cpu, cpu), in_kernel - std::min(part.in_kernel, in_kernel),
            page_faults - std::min(part.page_faults, page_faults)};
  }
};

/// Of several for one thread, the first counts.
struct began {
  /// Of the thread that created it, as far as they are known.
  pid_t creators_process = 0;
  pid_t creator = 0;
  thread_state state = thread_state::fresh;
  /// Its CPU and run-queue time before the log began.
  std::uint64_t wanted_before = 0;
  /// It was at work before that, so what its parent gets on reaping it is more than the log's.
  bool predates_log = false;
};

/// Whether the kernel's records tell of its switches from now on. For thread 0 it is said of all,
/// and of those to come.
struct followed {
  bool is_so;
};

struct switched {
  thread_state to;
};

struct renamed {
  enum class source : std::uint8_t { thread_name, exec, hook, command_line };

  source by;
  std::string name;
};

struct seen_waiting {
  wait_kind kind;
  /// The log's id for where it waits, and the thread that holds its mutex. 0 if they are unknown.
  std::uint32_t site = 0;
  pid_t owner = 0;
};

/// The kernel's word that the thread has woken another, and not just been interrupted for that.
struct woke {
  pid_t sleeper;
  bool is_kernel_worker = false;
};

/// Whether every such word is there from now on, for as long as all threads are followed.
struct all_wakers {
  bool is_so;
};

struct ended {
  /// If not, that may have been at any time since its last reading.
  bool is_exact = true;
};

struct account_read {
  kernel::thread_account account;
};

struct process_read {
  std::uint64_t cpu;
};

struct pipes_read {
  std::vector<pipe_end> ends;
};

/// Every thread has been read. The times are totals.
struct round_ended {
  std::uint64_t of_recorder = 0;
  kernel::unused_time unused{};
  std::uint64_t throttled = 0;
  bool is_server = false;
};

/// The fields of a `sample_use`.
struct use_of_sample {
  eventlog::sample_use use = eventlog::sample_use::none;
  std::uint64_t place = 0;
  std::uint8_t size = 0;
  eventlog::storage_kind storage = eventlog::storage_kind::none;
  std::string variable{};
};

/// A sample. Its stack is found later, by another thread.
struct sampled_stack {
  std::uint64_t weight = 1;
  std::uint64_t held_lock = 0;
  bool is_in_kernel = false;
  std::vector<std::uint32_t> centres;
  use_of_sample doing;
  /// Stored after those two.
  std::atomic<bool> is_named{false};
};

struct sampled {
  std::shared_ptr<const sampled_stack> stack;
};

// The rest come from hooks.

/// One process's time with one arena, which an exec ends.
struct hooked_process {
  /// From 0, in the order of their coming.
  std::uint64_t serial = 0;
  /// The log's id for each of its sites.
  std::vector<std::uint32_t> sites;
};

/// A stream is the events of one thread, for as long as it is one engine.
struct attached {
  std::uint64_t stream;
  std::shared_ptr<const hooked_process> process;
  std::uint16_t buffer;
  /// Whether it runs a context of its own, or only a scheduler's.
  bool has_context;
};

struct detached {
  std::uint64_t stream;
};

struct dated_call {
  trace::blocking_call call;
  std::uint64_t began;
};

/// A stream's next events, which are no later than this fact. They may be any bytes at all.
struct logged {
  std::uint64_t stream;
  std::string events;
};

/// The call that may block, and that a stream's thread is in now.
struct in_call {
  std::uint64_t stream;
  std::optional<dated_call> call;
};

/// By `TSCOPE_TRACE_PAUSE`, for the whole process.
struct paused {
  bool is_so;
};

/// It begins a loop of calls that do nothing at that site, or with none, ends it.
struct spun {
  std::optional<std::uint32_t> site;
};

/// It may wake those who wait on the channel. A read or write of no channel has the key 0.
struct signalled {
  channel_key channel;
  signal_kind kind;
};

/// The channel has just ended a wait that began then.
struct woken_on {
  channel_key channel;
  std::uint64_t since;
};

struct began_waiting {};

struct waited {
  pid_t child; ///< 0 if it reaped none
  usage used;
};

struct about_to_exit {};

struct fact {
  std::uint64_t time; ///< by the log's clock
  pid_t process;
  pid_t thread;
  std::variant<switched, began, followed, renamed, seen_waiting, ended, account_read, process_read,
               pipes_read, round_ended, sampled, attached, detached, logged, in_call, paused, spun,
               woke, all_wakers, signalled, woken_on, began_waiting, waited, about_to_exit>
      what;
};

using facts = std::vector<fact>;

} // namespace tscope::recorder
