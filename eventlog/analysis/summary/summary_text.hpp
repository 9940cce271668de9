// What ts-stat prints. Each of these ends with a line end.
#pragma once

#include "analysis/findings/run_summary.hpp"

namespace tscope::eventlog {

/// The answer, and then its evidence. Without the details, it fits one screen.
std::string overview_of(const run_summary& run, const std::string& name, bool has_details);
std::string comparison_of(const run_summary& first, const std::string& first_name,
                          const run_summary& second, const std::string& second_name);

std::string table_of_sites(const run_summary& run);
std::string table_of_futures(const run_summary& run);
std::string table_of_scopes(const run_summary& run);
std::string table_of_threads(const run_summary& run);
std::string table_of_waits(const run_summary& run);
std::string table_of_engines(const run_summary& run);

std::string caveats_of(const run_summary& run, bool has_details = true);

} // namespace tscope::eventlog
