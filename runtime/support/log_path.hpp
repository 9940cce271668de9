// Where a log goes. The tracer and ts-record must agree on it.
#pragma once

#include "support/fixed_text.hpp"

#include <unistd.h>

namespace tscope {

/// As its launcher gives it. Empty if none has started this process.
std::string_view mpi_rank();

/// An absolute path from a pattern with %p, %h, %r and %%. An empty one means <program>.eventlog.
path_text expand_log_path(std::string_view pattern, pid_t process = getpid());

/// A path for this process when `wanted` is another's. `attempt` counts from 1.
path_text alternative_log_path(const path_text& wanted, unsigned attempt);

/// Whether it is a device, or a name such as /dev/stdout, beside which no file belongs.
bool is_device(const path_text& path);

/// Whether it is a regular file with something in it that is not the start of an eventlog.
bool holds_other_data(const char* path);

} // namespace tscope
