// The thread that writes the log.
//
// One thread at a time has the `role` of writing. It is the flusher thread, which ends once no
// engine is left, so that it never keeps the process alive; or, with no flusher, whoever waits for
// the log to close. Whoever gives up the role then looks again for work, and whoever makes work
// then tries for the role, so none is missed. A recorder has the role until the next log opens.
#pragma once

#include <string_view>

namespace tscope::trace {

/// Before the phase becomes `recording`. A failure gives a warning.
bool open_log(const char* path);
/// In place of that, once the process has joined one.
void leave_writing_to_recorder();

void ensure_flusher();

/// Asks for a pass soon.
void wake_flusher();

/// For an engine about to wait. When every CPU has an engine, the kernel leaves the flusher with
/// half of another engine's CPU, while this one stands idle.
void lend_cpu_to_flusher();

/// Returns once all that was recorded before the call is in the file, or writing has stalled.
void flush_and_wait();

/// Stops the engines, and has the log closed with `reason`. Once per log.
void request_close(std::string_view reason);

/// Returns at once unless the log is open or closing.
void wait_until_closed();

void reset_flusher_in_child();

} // namespace tscope::trace
