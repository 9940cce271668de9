// Why the same job takes more CPU time on more threads, which replay does not foresee.
#pragma once

#include "analysis/run/run_figures.hpp"

namespace tscope::eventlog {

struct grown_work {
  std::string name;
  std::string_view kind;
  std::uint64_t before;
  std::uint64_t after;
};

/// From the run on fewer threads to the one on more.
struct work_growth {
  const run_figures* fewer = nullptr;
  const run_figures* more = nullptr;
  /// With the spinning.
  std::uint64_t before = 0;
  std::uint64_t after = 0;
  /// The greatest rise first.
  std::vector<grown_work> parts{};
  /// Empty if it has hardly grown.
  std::string_view suggests{};
  std::string text{};
};

/// Nothing if neither had more threads or cores, or if the work is unknown.
std::optional<work_growth> growth_between(const run_figures& one, const run_figures& other);

} // namespace tscope::eventlog
