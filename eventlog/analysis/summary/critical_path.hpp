// The critical path by thread, as text and as JSON.
#pragma once

#include "analysis/run/run_figures.hpp"
#include "text/json_writer.hpp"
#include "text/table.hpp"

namespace tscope::eventlog {

/// These two need `run.critical`.
table threads_on_path(const run_figures& run, std::size_t most_rows);
std::string states_on_path(const run_figures& run);

void write_path(json_writer& json, const run_figures& run);

} // namespace tscope::eventlog
