// Where a log goes.
#pragma once

#include "fixed_text.hpp"

#include <climits>

namespace tscope::trace {

using path_text = fixed_text<PATH_MAX>;

/// An absolute path from a pattern with %p, %h, %r and %%. An empty one means <program>.eventlog.
path_text expand_log_path(std::string_view pattern);

/// A path for this process when `wanted` is another's. `attempt` counts from 1.
path_text alternative_log_path(const path_text& wanted, unsigned attempt);

/// Whether the file is the log of this process before an `exec`, of an ancestor, or of any process
/// that still wrote it after this one was born. Only a log of an earlier run may be overwritten.
bool is_log_of_a_relative(const char* path);

} // namespace tscope::trace
