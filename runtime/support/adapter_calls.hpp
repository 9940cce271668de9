// What hooks in front of the C library and of MPI need of the tracer, and a runtime's author does
// not. It is no public interface.
#pragma once

#include "support/channel_key.hpp"
#include "support/lock_holds.hpp"
#include "support/message_note.hpp"
#include "support/sleepers.hpp"

#include <tscope/trace.h>

#include <span>

#include <sys/resource.h>
#include <sys/types.h>

namespace tscope::for_adapters {

/// Notes that the thread enters a call that may block, at the cost of reading the clock. `cause` is
/// a stop's status times 256, plus its detail. A later call replaces the note.
TSCOPE_API_ void begin_call(tscope_site site, std::uint32_t cause);
/// Whether the call has lasted. If so, the note stays until `log_call`. Like the above, it survives
/// a cancellation at any instruction.
TSCOPE_API_ bool end_call();
/// `awaited` is the channel that may have ended it, or 0.
TSCOPE_API_ void log_call(channel_key awaited);
/// In its place, for a call that has lasted without sleeping.
TSCOPE_API_ void forget_call();
/// Whether the kernel tells the recorder whenever a thread sleeps.
TSCOPE_API_ bool has_all_switches();

/// After a yield, or a poll that found nothing. It reads the clock once. If it gives true, a loop
/// of such calls has just lasted long enough to be a wait, and `name_spin` is due.
TSCOPE_API_ bool note_call_in_vain();
TSCOPE_API_ void name_spin(tscope_site site);

/// `began` is in ticks. For a signal it is 0, unless that is logged only after its call.
TSCOPE_API_ void note_signal(channel_key key, signal_kind kind, std::uint64_t began);
TSCOPE_API_ bool has_lasted(std::uint64_t began);
TSCOPE_API_ void note_wait_on(channel_key key, std::uint64_t began);

/// From now on, each conjunct of that site could be cut into so many equal pieces.
TSCOPE_API_ void note_divisible(tscope_site site, std::uint32_t pieces);

/// Before the end of a wait that is on no object.
TSCOPE_API_ void note_timeout();

/// So that a hook can leave out TSCOPE_OBJECT_WAKE, with no call, where nobody sleeps.
[[gnu::visibility("default")]] extern constinit sleeper_table sleepers;

/// Who creates a thread, and when. Zeros for the first of a process.
struct thread_origin {
  pid_t creator = 0;
  std::uint64_t time = 0;
};

TSCOPE_API_ thread_origin origin_of_new_thread();
/// Runs the calling thread's own context, which the recorder creates, names and ends.
TSCOPE_API_ tscope_context begin_thread(thread_origin origin);
TSCOPE_API_ void note_thread_name(pid_t thread, const char* name);
TSCOPE_API_ void note_wait_for_child();
/// `child` is 0 if the wait has reaped none.
TSCOPE_API_ void note_reaped(pid_t child, const rusage& used);
TSCOPE_API_ void note_exit();
/// Before the program forbids system calls, or reading the clock.
TSCOPE_API_ void leave_recorder();
/// Before the calling thread sets one of its own.
TSCOPE_API_ void note_signal_stack(std::size_t size);
TSCOPE_API_ bool is_our_signal_stack(const void* start);
TSCOPE_API_ void note_server();

// The program's own locks have no room for a `tscope_lock`, so the hooks time their holds.

TSCOPE_API_ std::uint64_t ticks();
/// Before a wait. False if this thread has only just waited for the same lock.
TSCOPE_API_ bool want_lock(contended_lock& lock, std::uint64_t id);
/// Before the release. Says whether the hold was very short.
TSCOPE_API_ bool end_hold(contended_lock& lock, std::uint64_t id, const ended_hold& hold);
/// Where the calling thread's samples find the id of the lock that it holds.
TSCOPE_API_ void watch_held_lock(const std::atomic<std::uint64_t>* id);

/// As TSCOPE_THREAD_BLOCK_AT and TSCOPE_THREAD_UNBLOCK, for the format's `mpi_call`. The notes come
/// inside the wait.
TSCOPE_API_ tscope_context block_in_mpi(std::uint8_t call, tscope_site site,
                                        std::span<const message_note> notes);
TSCOPE_API_ void unblock_from_mpi(tscope_context* blocked, std::span<const message_note> notes);
TSCOPE_API_ void note_messages(std::span<const message_note> notes);
TSCOPE_API_ void note_rank(std::uint32_t rank);

} // namespace tscope::for_adapters
