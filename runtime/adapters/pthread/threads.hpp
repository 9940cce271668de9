// Each thread runs a context of its own.
#pragma once

#include "adapters/common/process.hpp"

#include <tscope/trace.h>

#include <pthread.h>

namespace tscope::adapters {

void begin_main_thread();
void forget_threads_of_parent();
/// Whether this call of `prctl` may make a system call of ours fatal, or a reading of the clock.
bool forbids_tracing(long option, long first, long second);

struct thread_flags {
  bool has_context = false;
  /// Our code would not survive that, so it is held off while an event is logged.
  bool can_be_cancelled_anywhere = false;
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local thread_flags own_thread;

/// Whether the calling thread has a context of ours. Those that the C library makes have none.
inline bool has_context() {
  return own_thread.has_context && is_tracing();
}

/// Whether it may also log events as it is.
inline bool is_traced_thread() {
  return has_context() && !own_thread.can_be_cancelled_anywhere;
}

/// While it lives, a thread that has a context is traced. A cancellation acts when it ends.
class deferred_cancellation {
public:
  deferred_cancellation() {
    if (is_needed_) [[unlikely]]
      pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, nullptr);
  }
  deferred_cancellation(const deferred_cancellation&) = delete;
  deferred_cancellation& operator=(const deferred_cancellation&) = delete;
  ~deferred_cancellation() {
    if (is_needed_) [[unlikely]]
      pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, nullptr); // NOLINT(*-asynchronous, cert-*)
  }

private:
  bool is_needed_ = own_thread.can_be_cancelled_anywhere;
};

} // namespace tscope::adapters
