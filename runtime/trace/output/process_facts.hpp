// What /proc says of this process. Times are nanoseconds by the wall clock.
#pragma once

#include <cstdint>

#include <sys/types.h>

namespace tscope::trace {

bool has_other_threads();

/// As after `pthread_exit` in `main`.
bool main_thread_has_ended();

/// Whether this process certainly existed at `time`.
bool was_alive_at(std::int64_t time);

/// Whether `pid` is this process or an ancestor, and was that process already at `time`.
bool is_self_or_ancestor_since(pid_t pid, std::int64_t time);

} // namespace tscope::trace
