#pragma once

#include "json_writer.hpp"
#include "run_summary.hpp"

namespace tscope::eventlog {

/// The members of the object that `ts-stat --json` prints.
void write_summary(json_writer& json, const run_summary& run,
                   std::size_t most_rows = ~std::size_t{0});

} // namespace tscope::eventlog
