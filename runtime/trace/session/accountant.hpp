// Reading the kernel's accounts from inside the traced process.
//
// That opens files all the time. A descriptor of the flusher's could take the number that the host
// expects next, or be closed by it and become one of its own. So a second thread does the reading,
// with a table of descriptors to itself.
#pragma once

#include "trace/output/log_sources.hpp"

namespace tscope::trace {

struct accountant;

/// Null on failure. The flusher's creator calls it, since a thread that starts another leaves the
/// host a malloc arena.
accountant* start_accountant();

/// Has it do the calling thread's readings. Without one, a thread does its own.
void use_accountant(accountant* helper);

/// Waits for its end. If it were the last thread, it would run the exit handlers with no files.
void stop_accountant(accountant* helper);

/// Starts on a new log.
kernel_source& begin_own_accounts();

} // namespace tscope::trace
