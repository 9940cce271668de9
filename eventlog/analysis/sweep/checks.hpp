// Whether a sweep scales well enough, for CI. They go by expected speedups, since those are from
// CPU time.
#pragma once

#include "analysis/sweep/sweep.hpp"

namespace tscope::eventlog {

struct check {
  /// "at_least" or "against".
  std::string_view kind;
  unsigned cores;
  bool has_passed;
  std::string text;
};

/// The sweep must have that count.
check check_at_least(const sweep& now, unsigned cores, double speedup);

struct speedup_change {
  unsigned cores;
  change of_speedup;
};

struct sweep_comparison {
  /// For each count above 1 that both have.
  std::vector<speedup_change> speedups;
  /// On the cores of `verdict`: those where the speedup fell most if it failed, and else the focus.
  comparison details;
  check verdict;
};

/// Throws std::invalid_argument if they have no count above 1 in common.
sweep_comparison compare_sweeps(const sweep& earlier, const sweep& now);

} // namespace tscope::eventlog
