// OpenMP that runs without us. Its threads are then traced as plain ones, and those that spin look
// busy, so the log has to say so.
#pragma once

namespace tscope::adapters {

/// Once tracing has started, for the runtime that the program came with.
void check_openmp_at_start();
/// Not in a forked child, since it takes a lock of the loader's.
void check_openmp_at_exit();

/// For a thread that may record nothing now. It is reported at the exit.
void note_untraced_region();

/// For a new thread that is in no team of libgomp's that we know of. If another runtime has made
/// it, that is reported.
bool is_thread_of_traced_libomp(const void* body);

/// libomp has, or is about to have, a tool of the user's.
void report_other_tool();

} // namespace tscope::adapters
