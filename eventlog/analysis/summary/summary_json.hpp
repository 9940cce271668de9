#pragma once

#include "analysis/findings/run_summary.hpp"
#include "analysis/summary/column.hpp"

namespace tscope::eventlog {

/// The members of the object that `ts-stat --json` prints.
void write_summary(json_writer& json, const run_summary& run,
                   std::size_t most_rows = ~std::size_t{0});

/// The members of its object.
void write_finding(json_writer& json, const finding& found);

/// One of the summary's lists.
struct listing {
  std::string_view key;
  /// Empty if the page has no table for it.
  std::string_view page_title;
  const columns& (*its_columns)();
  std::vector<table_row> (*rows)(const run_figures&);
};

std::span<const listing> listings();

} // namespace tscope::eventlog
