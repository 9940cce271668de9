#pragma once

#include "sampler/sample_ring.hpp"

namespace tscope::sampler {

/// Called in the signal handler, to fill in `time` and `is_in_tracer`. False discards the sample.
using stamper = bool (*)(sample&);

/// Samples the calling thread by its own CPU time, until `stop_sampling`. Further calls do nothing.
/// A failure gives one warning.
void start_sampling(sample_ring& ring, std::uint32_t per_second, stamper stamp);

void stop_sampling();

/// In a forked child, which has no timers.
void forget_sampling();

} // namespace tscope::sampler
