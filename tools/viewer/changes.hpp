// What differs between two runs.
#pragma once

#include <string>

namespace tscope::viewer {

/// An object with the tables of changes, and the earlier run's samples. It reads both logs.
std::string changes_between(const std::string& before, const std::string& after);

} // namespace tscope::viewer
