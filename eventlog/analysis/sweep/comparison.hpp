// What differs between two runs, or two sets of runs, and whether that exceeds their noise.
#pragma once

#include "analysis/sweep/reading.hpp"

namespace tscope::eventlog {

/// Its times are nanoseconds.
struct change {
  std::string_view kind;
  std::string name;
  estimate before;
  estimate after;

  [[nodiscard]] estimate rise() const { return after - before; }
};

struct comparison {
  /// Their kinds are "elapsed", "work" and "span".
  std::vector<change> totals;
  /// One for each kind of loss that either has, with the name of its main cause.
  std::vector<change> losses;
  /// Of CPU time, the greatest change first.
  std::vector<change> parts;
};

/// A run, and where the time of its cores went.
struct accounted_run {
  const run_reading* run;
  estimate elapsed;
  lost_times lost;
};

/// On its own cores.
accounted_run as_it_ran(const run_reading& run);

comparison compare(const accounted_run& before, const accounted_run& after);

/// Those that exceed the noise and are not negligible, the greatest first.
std::vector<change> changed_parts(const run_reading& before, const run_reading& after);

} // namespace tscope::eventlog
