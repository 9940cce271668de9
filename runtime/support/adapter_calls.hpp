// What the adapters need of the tracer beyond trace.h. It is no public interface: the symbol's
// number changes with the table. Behind a tracer that lacks it, the adapters reach one that has no
// log, and these do nothing.
#pragma once

#include "support/lock_holds.hpp"
#include "support/sleepers.hpp"

#include <tscope/trace.h>

namespace tscope {

struct adapter_calls {
  /// Notes that the thread enters a call that may block, at the cost of reading the clock. `cause`
  /// is a stop's status times 256, plus its detail. A later call replaces the note.
  void (*begin_call)(tscope_site site, std::uint32_t cause);
  /// Whether the call has lasted. If so, the note stays until `log_call`. Like the above, it
  /// survives a cancellation at any instruction.
  bool (*end_call)();
  void (*log_call)();

  /// The program has a seccomp filter, so its threads make no call that they can do without.
  void (*note_confinement)();
  void (*note_server)();

  const sleeper_table* sleepers;
  /// `blocked` is from TSCOPE_THREAD_BLOCK, or null inside a noted call. False if the thread is
  /// asleep already, in which case `end_sleep` must not follow. Otherwise it may come twice.
  bool (*begin_sleep)(const void* object, const tscope_context* blocked);
  void (*end_sleep)(tscope_context* blocked, wait_result result);
  /// Before the call that wakes them.
  void (*wake)(const void* object, unsigned count);

  std::uint64_t (*ticks)();
  /// Before a wait. False if this thread has only just waited for the same lock.
  bool (*want_lock)(contended_lock& lock);
  /// Before the release. Says whether the hold was very short.
  bool (*end_hold)(contended_lock& lock, const ended_hold& hold);
  /// Where the calling thread's samples find the id of the lock that it holds.
  void (*watch_held_lock)(const std::atomic<std::uint64_t>* id);

  /// `kind` is the format's `work_share_kind`.
  void (*begin_work_share)(std::uint8_t kind, std::uint64_t iterations, std::uint64_t chunk_size);
  /// It also ends the one before. With no iterations, that was the thread's last in the loop.
  void (*begin_chunk)(std::uint64_t iterations);

  /// As TSCOPE_THREAD_BLOCK_AT, for the format's `mpi_call`. `meeting` is its number, or 0 if it is
  /// none.
  tscope_context (*block_in_mpi)(std::uint8_t call, tscope_site site, std::uint64_t meeting);
  void (*note_rank)(std::uint32_t rank);
};

} // namespace tscope

extern "C" [[gnu::visibility("default")]] const tscope::adapter_calls tscope_adapter_calls_1;

namespace tscope {

inline const adapter_calls& tracer_calls() {
  return tscope_adapter_calls_1;
}

} // namespace tscope
