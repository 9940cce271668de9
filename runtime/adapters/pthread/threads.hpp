// Each thread is a context, labelled with the thread's name.
#pragma once

#include <tscope/trace.h>

namespace tscope::adapters {

void begin_main_thread();
void forget_threads_of_parent();
void label_this_thread();

/// Whether the calling thread has a context of ours. Those that the C library makes have none.
bool is_traced_thread();

} // namespace tscope::adapters
