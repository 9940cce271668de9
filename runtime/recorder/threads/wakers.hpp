// Infers what a thread waited for, and who ended the wait. No record says so, but a waker must have
// run during the wait, and be a child, a thread that has ended, or at the other end of a pipe.
#pragma once

#include "recorder/threads/job.hpp"

namespace tscope::recorder {

struct explained_wait {
  stop_cause why;
  /// Null for the outside world, or if it is not known.
  const job_thread* waker = nullptr;
};

/// For a thread that is blocked. The waker counts only if the wait ends now.
explained_wait explain_wait(job& all, const job_thread& sleeper);

/// The thread whose exit ends this wait now, if an exit does. Null if none can have.
const job_thread* possible_killer(job& all, const job_thread& sleeper, std::uint64_t now);

/// For a thread that ends now: whether the suspect of its last wake-up made it do so.
bool was_woken_to_end(job& all, const job_thread& thread, std::uint64_t now);

} // namespace tscope::recorder
