#pragma once

#include <string>

namespace tscope::tools {

/// Sets the variables that make a program and its descendants trace themselves, in our own
/// environment, for the program to inherit. `wants_libomp` also preloads LLVM's libomp.
void arrange_preloading(const std::string& program, bool wants_libomp);

} // namespace tscope::tools
