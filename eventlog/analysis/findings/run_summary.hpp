#pragma once

#include "analysis/findings/finding.hpp"
#include "analysis/forecast/forecast.hpp"

namespace tscope::eventlog {

/// All that ts-stat and ts-report say of a run.
struct run_summary : run_figures {
  run_summary() = default;
  /// Throws std::invalid_argument for a what-if that names nothing in the log.
  explicit run_summary(run_figures figures, forecast_request request = {});

  std::optional<forecast> ahead;
  std::vector<what_if> what_ifs;
  bool are_counts_chosen = false;
  /// By the time at stake, most first.
  std::vector<finding> ranked_findings;
  std::string verdict;
};

} // namespace tscope::eventlog
