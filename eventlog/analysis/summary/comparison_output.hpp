// Two runs or two sweeps side by side, as text and as JSON.
#pragma once

#include "analysis/sweep/checks.hpp"
#include "text/json_writer.hpp"
#include "text/table.hpp"

namespace tscope::eventlog {

/// Each row has what it is of, both figures, their change, and whether that is within noise.
table changes_between(const run_summary& first, const std::string& first_name,
                      const run_summary& second, const std::string& second_name);

/// These end with a line end.
std::string comparison_of(const run_summary& first, const std::string& first_name,
                          const run_summary& second, const std::string& second_name);
std::string comparison_of(const sweep_comparison& both);

/// These write members of an object that is open.
void write_comparison(json_writer& json, const run_summary& first, const run_summary& second);
void write_comparison(json_writer& json, const sweep_comparison& both);

} // namespace tscope::eventlog
