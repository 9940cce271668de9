// The page for the folder of a sweep: its curve, with the losses stacked up to the ideal line.
#pragma once

#include "analysis/sweep/sweep.hpp"

namespace tscope::viewer {

/// Each point leads to the page of its log. That is in `pages`, by the log's name, or else is to be
/// served under that name.
std::string sweep_page(const eventlog::sweep& whole,
                       const std::map<std::string, std::string>& pages);

} // namespace tscope::viewer
