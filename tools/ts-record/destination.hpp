#pragma once

#include <sys/types.h>

#include <string>

namespace tscope::tools {

/// The path of the log of that process. Throws if it cannot be written there, or would replace
/// something else.
std::string path_of_log(std::string pattern, const std::string& program_name, char** command,
                        pid_t process);

/// The pattern that stands for just this text.
std::string as_pattern(std::string text);

} // namespace tscope::tools
