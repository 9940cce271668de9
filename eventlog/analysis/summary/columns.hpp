// The columns of every table. docs/ts-stat.md defines each.
#pragma once

#include "analysis/summary/column.hpp"

namespace tscope::eventlog {

const columns& critical_path_columns();
const columns& fork_columns();
const columns& future_columns();
const columns& scope_columns();
const columns& lock_columns();
const columns& hold_columns();
const columns& thread_columns();
const columns& label_columns();
const columns& wait_columns();
const columns& rank_columns();
const columns& engine_columns();

/// Where each figure of some durations is shown, besides JSON.
struct duration_placements {
  std::vector<placement> count{}, total{}, least{}, mean{}, most{}, deviation{};
};

/// The members of the object `key`.
columns duration_columns(const std::string& key,
                         const std::function<const moments&(const table_row&)>& of,
                         const duration_placements& shown = {});

std::vector<table_row> rows_of(const run_figures& run, const std::vector<const site*>& sites);
std::vector<table_row> engine_rows(const run_figures& run);
std::vector<table_row> thread_rows(const run_figures& run,
                                   const std::vector<thread_figures>& threads);
std::vector<table_row> wait_rows(const run_figures& run);
std::vector<table_row> hold_rows(const run_figures& run);
/// The busiest first.
std::vector<table_row> rank_rows(const run_figures& run);

/// Of the span, or a question mark.
std::string critical_share(const run_figures& run, std::uint64_t time);

} // namespace tscope::eventlog
