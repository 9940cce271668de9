// The variables that make a program and its descendants trace themselves. These change our own
// environment, for the program to inherit.
#pragma once

#include <string>

namespace tscope::tools {

/// Adds the adapters to LD_PRELOAD, and if wanted and found, LLVM's libomp.
void arrange_preloading(bool wants_libomp);

/// Sets the pattern for the log's path. Throws if its folder cannot be written.
void arrange_output(std::string pattern, const std::string& program_name);

} // namespace tscope::tools
