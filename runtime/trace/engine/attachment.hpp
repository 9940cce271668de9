// Which thread is which engine. A thread takes the lowest free number, and gives it back as it
// ends.
#pragma once

#include "trace/engine/engine.hpp"

namespace tscope::trace {

/// In `thread_slot::ready` during a call, so that a signal handler's event cannot tear it.
inline constexpr std::uintptr_t inside_call = 1;

struct thread_slot {
  /// The engine if the fast path may use it; else 0 or `inside_call`.
  std::atomic<std::uintptr_t> ready{0};
  engine* attached = nullptr;
};

// This model makes the slot one load away, and never allocates.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local thread_slot this_thread;

/// Whether it is the one that we have for the calling thread.
bool is_own_signal_stack(const void* start);

/// Holds the calling thread's engine for one call off the fast path.
class engine_claim {
public:
  engine_claim();
  engine_claim(const engine_claim&) = delete;
  engine_claim& operator=(const engine_claim&) = delete;
  ~engine_claim();

  /// The engine, after starting the log and attaching the thread if need be. It is null if
  /// `wanted_classes` are off, or if there is none to be had, which counts as a lost event.
  [[nodiscard]] engine* get(std::uint32_t wanted_classes) const;

  /// Ends the thread's time as an engine.
  void detach(bool thread_ends) const;

private:
  bool is_nested_;
};

} // namespace tscope::trace
