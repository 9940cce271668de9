#pragma once

#include "analysis/metrics/log_notes.hpp"
#include "analysis/metrics/run_figures.hpp"

namespace tscope::eventlog {

/// Says how far the log supports the figures: it sets `work`, `span`, `span_is` and `caveats`.
void judge_support(run_figures& run, const log_facts& facts, const log_notes& notes,
                   std::uint64_t longest_chain);

} // namespace tscope::eventlog
