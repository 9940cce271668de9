// The page's figures and sentences. They are ts-stat's, each with what it leads to.
#pragma once

#include "viewer/examples.hpp"

namespace tscope::viewer {

/// These write members of an object.
void write_header(eventlog::json_writer& json, const eventlog::run_summary& run);
void write_panels(eventlog::json_writer& json, const eventlog::run_summary& run);
void write_tables(eventlog::json_writer& json, const eventlog::run_summary& run);

inline constexpr std::size_t most_table_rows = 500;

/// The member `source`, if the place has a line.
void write_source(eventlog::json_writer& json, const eventlog::site_name& place);

} // namespace tscope::viewer
