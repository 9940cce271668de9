// The forecast, the repairs and what-ifs, as text and as JSON.
#pragma once

#include "analysis/findings/run_summary.hpp"
#include "text/json_writer.hpp"

namespace tscope::eventlog {

/// Each of these ends with a line end, unless it is empty.
std::string forecast_text_of(const run_summary& run, bool has_details);
std::string repairs_of(const run_summary& run, std::size_t most_shown);
std::string what_if_of(const run_summary& run);

/// The parts of `repairs_of`. They need `run.ahead`.
std::string heading_of_repairs(const forecast& ahead);
std::string in_words(const repair& one, const run_figures& run);
std::vector<std::string> notes_on_repairs(const run_summary& run);

/// Such as "the function load".
std::string with_kind(std::string_view kind, const std::string& name);

/// These write members of an object that is open.
void write_forecast(json_writer& json, const run_summary& run);
void write_repair(json_writer& json, const repair& one);

} // namespace tscope::eventlog
