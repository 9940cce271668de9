// What stands beside each line of source.
#pragma once

#include "analysis/profile/profile.hpp"
#include "analysis/run/run_figures.hpp"
#include "text/json_writer.hpp"

namespace tscope::viewer {

/// An object by file and line. Each line has its samples, waits and holds as text, and its share
/// of the largest of these in its file.
void write_line_figures(eventlog::json_writer& json, const eventlog::run_figures& run,
                        const eventlog::profile& samples);

} // namespace tscope::viewer
