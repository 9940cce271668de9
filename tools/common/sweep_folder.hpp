// The folder of a sweep holds only its logs, so any later version can read it afresh.
#pragma once

#include "analysis/sweep/sweep.hpp"

#include <filesystem>

namespace tscope::tools {

struct sweep_log {
  unsigned cores;
  unsigned round;

  /// Such as "cores-16.run-2.eventlog".
  [[nodiscard]] std::string file_name() const;
  auto operator<=>(const sweep_log&) const = default;
};

/// In order. Other files are left out.
std::vector<sweep_log> logs_in(const std::filesystem::path& folder);

bool is_sweep(const std::filesystem::path& path);

/// Throws if the log is damaged, or cannot be replayed.
eventlog::run_reading read_run(const std::filesystem::path& folder, sweep_log log);

/// Throws if it is no sweep.
eventlog::sweep_runs read_runs(const std::filesystem::path& folder);

} // namespace tscope::tools
