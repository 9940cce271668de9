#pragma once

#include <string>

namespace tscope::tools {

/// Sets the pattern for the log's path in our own environment, for the program to inherit. Throws
/// if the log cannot be written there, or would replace something else.
void arrange_output(std::string pattern, const std::string& program_name);

/// The pattern that stands for just this text.
std::string as_pattern(std::string text);

} // namespace tscope::tools
