// A pool that has as many threads as the machine had CPUs may have more on a larger machine.
#pragma once

#include "analysis/run/run_figures.hpp"

namespace tscope::eventlog {

struct thread_pool {
  /// By the index of the thread.
  std::vector<bool> members;
  std::string kind;
  /// How many worked at once. Replay can speak for that many cores.
  unsigned size = 0;
  /// False if it stayed smaller than the CPUs that the program was told of.
  bool follows_machine = true;
};

/// Nothing unless like threads kept all CPUs busy for a part of the run, and were about as many.
std::optional<thread_pool> pool_sized_by_machine(const run_figures& run);

} // namespace tscope::eventlog
