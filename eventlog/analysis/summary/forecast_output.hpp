// The forecast, the repairs, what-ifs and work that grew, as text and as JSON.
#pragma once

#include "analysis/findings/run_summary.hpp"
#include "analysis/forecast/work_growth.hpp"
#include "text/json_writer.hpp"

namespace tscope::eventlog {

/// Each of these ends with a line end, unless it is empty.
std::string forecast_text_of(const run_summary& run, bool has_details);
std::string repairs_of(const run_summary& run, std::size_t most_shown);
std::string what_if_of(const run_summary& run);
std::string growth_text_of(const work_growth& growth);

/// These write members of an object that is open.
void write_forecast(json_writer& json, const run_summary& run);
void write_growth(json_writer& json, const std::optional<work_growth>& growth);

} // namespace tscope::eventlog
