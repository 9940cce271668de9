// A recorder is a process that writes another's log, from memory that the two share. It outlives
// any ending of the traced process, and can read debug information, which the tracer never does.
#pragma once

#include "trace/output/log_file.hpp"

namespace tscope::trace {

/// Starts one if this log needs it. True if it has taken over the file. A
/// failure gives a warning.
bool start_recorder(const log_file& claimed);

} // namespace tscope::trace
