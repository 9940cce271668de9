#pragma once

#include "analysis/findings/run_summary.hpp"
#include "text/json_writer.hpp"

namespace tscope::eventlog {

/// The members of the object that `ts-stat --json` prints.
void write_summary(json_writer& json, const run_summary& run,
                   std::size_t most_rows = ~std::size_t{0});

/// The members of its object.
void write_finding(json_writer& json, const finding& found);

/// A list of the page's tables, each with its title, its key in the summary and its columns.
void write_page_tables(json_writer& json);

} // namespace tscope::eventlog
