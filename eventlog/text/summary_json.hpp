#pragma once

#include "json_writer.hpp"
#include "run_summary.hpp"

namespace tscope::eventlog {

/// The members of the object that `ts-stat --json` prints.
void write_summary(json_writer& json, const run_summary& run);

} // namespace tscope::eventlog
