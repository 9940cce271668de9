// Why the same job takes more CPU time on more threads, which replay does not foresee.
#pragma once

#include "analysis/sweep/comparison.hpp"

namespace tscope::eventlog {

/// From the run on fewer threads to the one on more.
struct work_growth {
  const run_reading* fewer = nullptr;
  const run_reading* more = nullptr;
  /// The greatest rise first.
  std::vector<change> parts{};
  /// Empty if it has hardly grown.
  std::string_view suggests{};
  std::string text{};
};

/// Nothing if neither had more threads or cores, or if the work is unknown.
std::optional<work_growth> growth_between(const run_reading& one, const run_reading& other);

} // namespace tscope::eventlog
