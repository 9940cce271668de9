// The life of a log: unstarted -> recording <-> paused -> closing -> closed, and again if asked.
#pragma once

#include <cstdint>
#include <string_view>

namespace tscope::trace {

enum class start_reason : std::uint8_t { first_use, asked };

/// Opens a log at `path`, or for null where TSCOPE_OUTPUT says. False if one is open or it fails.
bool start_session(const char* path, start_reason reason);

/// Closes the log with a marker that gives `reason`, and waits for it to be written. True for the
/// one call that closed it. It is safe in a signal handler.
bool stop_session(std::string_view reason);

/// The same, and no log starts afterwards.
void end_process(std::string_view reason);

/// Under ts-record: from now on the tracer reads no clock and makes no system call, and the process
/// is recorded from outside.
void leave_recorder();

/// Whether anything changed.
bool pause_session(bool paused);

void note_session_before_fork();
/// `reset_engines` is called while the child still has the memory that the parent shared.
void reset_session_in_child(void (*reset_engines)());

} // namespace tscope::trace
