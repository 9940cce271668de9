#pragma once

#include <string>
#include <vector>

namespace tscope::tools {

/// A library or helper of ours. It is found relative to this program, so that the build tree and
/// any prefix work, even one that has moved.
std::string find_module(const char* name);

/// The variables that bring the hooks into a program and its descendants.
std::vector<std::pair<std::string, std::string>> variables_for_hooks(const std::string& program);

} // namespace tscope::tools
