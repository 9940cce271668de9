#pragma once

namespace tscope::trace {

/// Whether the file is the log of this process before an `exec`, of an ancestor, or of any process
/// that still wrote it after this one was born. Only a log of an earlier run may be overwritten.
bool is_log_of_a_relative(const char* path);

} // namespace tscope::trace
