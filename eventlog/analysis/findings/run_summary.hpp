#pragma once

#include "analysis/findings/finding.hpp"

namespace tscope::eventlog {

/// All that ts-stat and ts-report say of a run.
struct run_summary : run_figures {
  run_summary() = default;
  explicit run_summary(run_figures figures);

  /// By the time at stake, most first.
  std::vector<finding> ranked_findings;
  std::string verdict;
};

} // namespace tscope::eventlog
