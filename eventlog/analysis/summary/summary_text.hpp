// What ts-stat prints. Each of these ends with a line end.
#pragma once

#include "analysis/findings/run_summary.hpp"

namespace tscope::eventlog {

/// The answer, and then its evidence. Without the details, it fits one screen.
std::string overview_of(const run_summary& run, const std::string& name, bool has_details);
/// The verdict, and then the findings.
std::string findings_of(const run_summary& run, std::size_t most_shown);
std::string findings_in_words(std::span<const finding> all);

std::string table_of_sites(const run_summary& run);
std::string table_of_futures(const run_summary& run);
std::string table_of_scopes(const run_summary& run);
std::string table_of_threads(const run_summary& run);
std::string table_of_waits(const run_summary& run);
std::string table_of_engines(const run_summary& run);

std::string caveats_of(const run_summary& run, bool has_details = true);

} // namespace tscope::eventlog
