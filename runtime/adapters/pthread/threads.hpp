// Each thread is a context, labelled with the thread's name.
#pragma once

#include "adapters/common/process.hpp"

#include <tscope/trace.h>

namespace tscope::adapters {

void begin_main_thread();
void forget_threads_of_parent();
/// For `exit`, which a signal handler may call while its thread is being labelled.
void label_this_thread_unless_busy();

struct thread_flags {
  bool has_context = false;
  bool can_be_cancelled_anywhere = false;
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local thread_flags own_thread;

/// Whether the calling thread has a context of ours. Those that the C library makes have none. It
/// is false while the thread can be cancelled at any instruction, which our code would not survive.
inline bool is_traced_thread() {
  return own_thread.has_context && !own_thread.can_be_cancelled_anywhere && is_tracing();
}

} // namespace tscope::adapters
