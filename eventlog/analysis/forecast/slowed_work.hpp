// Work that other threads may have made slower. One run finds it, and only a second can price it.
#pragma once

#include "analysis/run/run_figures.hpp"

namespace tscope::eventlog {

/// The CPU time that went to contending for it, and the part of that in the kernel.
struct lock_cost {
  std::uint64_t time = 0;
  std::uint64_t in_kernel = 0;
};

lock_cost cost_of(const hidden_lock& lock, const run_figures& run);

/// The most threads of one process that each have a good part of the time in the kernel.
std::size_t threads_sharing_kernel(const run_figures& run);

/// Each is CPU time, and 0 unless it is worth naming.
struct slowed_work {
  slowed_work() = default;
  explicit slowed_work(const run_figures& run);

  /// On contended lines, on hidden locks, and in waits for locks that are too brief to leave the
  /// CPU.
  double contended = 0;
  /// In loops that are bound by memory, and their functions.
  double streaming = 0;
  samples_by_function streams;
  /// In faults and mappings of threads that share their memory.
  double mapping = 0;

  [[nodiscard]] double all() const { return contended + streaming + mapping; }
};

} // namespace tscope::eventlog
