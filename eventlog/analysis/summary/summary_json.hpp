#pragma once

#include "analysis/metrics/run_summary.hpp"
#include "text/json_writer.hpp"

namespace tscope::eventlog {

/// The members of the object that `ts-stat --json` prints.
void write_summary(json_writer& json, const run_summary& run,
                   std::size_t most_rows = ~std::size_t{0});

} // namespace tscope::eventlog
