// Which runs a sweep makes, in what order, and when it has enough.
#pragma once

#include "common/sweep_folder.hpp"

#include <set>

namespace tscope::tools {

struct experiment {
  /// "{cores}" in any of these, or in `prepare`, is the count.
  std::vector<std::string> command;
  std::string prepare;
  std::string input = "/dev/null";
  /// They include 1.
  std::set<unsigned> counts;
  /// For each count. Without it, as many as the noise and the time call for.
  std::optional<unsigned> runs;
  std::filesystem::path folder;
};

/// An earlier sweep in the folder stays until this one is whole. Throws if a run fails.
eventlog::sweep_runs carry_out(const experiment& plan);

} // namespace tscope::tools
