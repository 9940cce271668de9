// The host's side of a flight recorder. Its recorder holds the rings, and writes them.
#pragma once

namespace tscope::trace {

/// Returns once the log is written. A failure gives a warning. For null,
/// the log gets a numbered name beside the process's own.
bool request_snapshot(const char* path);

} // namespace tscope::trace
