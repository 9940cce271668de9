#pragma once

#include "cpu_mask.hpp"

#include <optional>

#include <pthread.h>

namespace tscope {

/// Starts a joinable thread of the tracer's own on `cpus`. It takes none of the host's signals.
/// On failure `errno` has the cause.
std::optional<pthread_t> start_service_thread(void* (*body)(void*), void* argument,
                                              const cpu_mask& cpus);

} // namespace tscope
