// A program's own seccomp filter may kill it for any system call that it does not make itself.
#pragma once

#include "adapters/common/process.hpp"
#include "support/adapter_calls.hpp"

#include <atomic>

namespace tscope::adapters {

inline constinit std::atomic<bool> has_seccomp_filter{false};

/// If so, the adapters do without names that take a system call.
inline bool is_confined() {
  return has_seccomp_filter.load(std::memory_order_relaxed);
}

inline void note_confinement() {
  has_seccomp_filter = true;
  if (is_tracing()) for_adapters::note_confinement();
}

} // namespace tscope::adapters
