#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace tscope::eventlog::graph {

struct log_properties {
  /// Bounds each table, for logs that do not say when things end.
  std::size_t most_alive;
  bool shows_sections = true;
  /// No two of its ranks have one number.
  bool is_one_job = true;
  /// If not, hooks know of every pipe between two of its threads.
  bool has_several_processes = false;
  /// A context that seems to run may then be in a folded stretch, which shows only at its end.
  bool is_folded = false;
  double cpus = std::numeric_limits<double>::infinity();
  std::uint64_t start = 0;
};

} // namespace tscope::eventlog::graph
