// The names and groups of the timeline's rows.
#pragma once

#include "analysis/run/run_figures.hpp"
#include "text/json_writer.hpp"

namespace tscope::viewer {

/// A list with each engine's name, group, lines of scopes and threads.
void write_rows(eventlog::json_writer& json, const eventlog::run_figures& run,
                std::span<const std::uint8_t> depths);

} // namespace tscope::viewer
