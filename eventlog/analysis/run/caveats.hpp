#pragma once

#include "analysis/run/log_notes.hpp"
#include "analysis/run/run_figures.hpp"

namespace tscope::eventlog {

/// Says how far the log supports the figures: it sets `work`, `span`, `span_is` and `caveats`.
void add_caveats(run_figures& run, const log_facts& facts, const log_notes& notes,
                 std::uint64_t longest_chain);

} // namespace tscope::eventlog
