// The critical path by thread, as text and as JSON.
#pragma once

#include "analysis/run/run_figures.hpp"
#include "text/json_writer.hpp"
#include "text/table.hpp"

namespace tscope::eventlog {

/// One thread, or like ones.
struct group_on_path {
  std::string name;
  const named_thread* first = nullptr;
  std::size_t count = 0;
  std::uint64_t time = 0;
  samples_by_function samples;
};

/// These three need `run.critical`.
std::vector<group_on_path> groups_on_path(const run_figures& run, std::size_t most_rows);
table threads_on_path(const run_figures& run, std::size_t most_rows);
std::string states_on_path(const run_figures& run);

void write_path(json_writer& json, const run_figures& run);

} // namespace tscope::eventlog
