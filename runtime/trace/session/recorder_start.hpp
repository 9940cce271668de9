// A recorder is a process that writes a job's log, from memory that it shares with the job's
// processes. It outlives any ending of theirs, and can read debug information, which the tracer
// never does.
#pragma once

#include "trace/output/log_file.hpp"

namespace tscope::trace {

/// Joins the recorder of ts-record. False if the process is to be recorded from outside.
bool join_job();

/// For a program that runs alone: starts one if this log needs it. True if that has taken over the
/// file. A failure gives a warning.
bool start_recorder(const log_file& claimed);

} // namespace tscope::trace
