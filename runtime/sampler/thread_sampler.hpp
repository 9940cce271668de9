#pragma once

#include "sampler/sample_ring.hpp"

namespace tscope::sampler {

/// The id of the contended lock that the thread holds, or 0.
struct held_lock_ids {
  std::atomic<std::uint64_t> by_macro{0};
  const std::atomic<std::uint64_t>* by_adapter = nullptr;
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local held_lock_ids held_locks;

/// Called in the signal handler, to fill in `time` and `is_in_tracer`. False discards the sample.
using stamper = bool (*)(sample&);

/// Samples the calling thread by its own CPU time, until `stop_sampling`. Further calls do nothing.
/// A failure gives one warning.
void start_sampling(sample_ring& ring, std::uint32_t per_second, stamper stamp);

/// For the size of the thread's stack for signals. If ours would not fit there, it gets none.
void fit_signal_stack(std::size_t size);
void stop_sampling();

/// In a forked child, which has no timers.
void forget_sampling();

} // namespace tscope::sampler
