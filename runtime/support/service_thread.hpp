// Threads of the tracer's own. They take none of the host's signals.
#pragma once

#include "support/cpu_mask.hpp"

#include <optional>

#include <pthread.h>

namespace tscope {

inline constexpr const char* flusher_name = "tscope-flusher";
inline constexpr const char* accountant_name = "tscope-accounts";

/// Starts a joinable thread on `cpus`. On failure `errno` has the cause.
std::optional<pthread_t> start_service_thread(void* (*body)(void*), void* argument,
                                              const cpu_mask& cpus);

/// A thread on one CPU, which is joined when this goes. It leaves no stack in the C library's
/// cache, where that would count against the host's limits.
class scoped_service_thread {
public:
  scoped_service_thread(void* (*body)(void*), void* argument, unsigned cpu);
  scoped_service_thread(const scoped_service_thread&) = delete;
  scoped_service_thread& operator=(const scoped_service_thread&) = delete;
  ~scoped_service_thread();

  [[nodiscard]] bool has_started() const { return thread_.has_value(); }

private:
  char* stack_;
  std::optional<pthread_t> thread_;
};

} // namespace tscope
