// The lines of the first screen that say where the time went.
#pragma once

#include "analysis/run/run_figures.hpp"

namespace tscope::eventlog {

/// Shares of the CPUs' time. It needs the kernel's accounts.
std::string use_of_cpus(const run_figures& run);

/// With the kernel's accounts, the threads' times. Otherwise shares of the engines' time.
std::string budget_of(const run_figures& run);

} // namespace tscope::eventlog
