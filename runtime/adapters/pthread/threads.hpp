// Each thread is a context, labelled with the thread's name.
#pragma once

#include <tscope/trace.h>

namespace tscope::adapters {

void begin_main_thread();
void forget_threads_of_parent();
/// For `exit`, which a signal handler may call while its thread is being labelled.
void label_this_thread_unless_busy();

/// Whether the calling thread has a context of ours. Those that the C library makes have none. It
/// is false while the thread can be cancelled at any instruction, which our code would not survive.
bool is_traced_thread();

} // namespace tscope::adapters
