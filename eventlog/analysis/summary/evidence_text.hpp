// The figures behind an answer, as text. Each of these ends with a line end, unless it is empty.
#pragma once

#include "analysis/findings/run_summary.hpp"

namespace tscope::eventlog {

/// A few lines for the first screen.
std::string evidence_of(const run_summary& run);
std::string details_of(const run_summary& run);

/// How many came to each, after how many were created.
std::vector<std::pair<std::uint64_t, std::string_view>> fates_of_sparks(const run_figures& run);

/// These two are only words.
std::string time_if_known(std::optional<std::uint64_t> time);
std::string parallelism_of(const run_summary& run);

} // namespace tscope::eventlog
