#pragma once

#include <sys/types.h>

#include <string>

namespace tscope::tools {

/// The name of a running process. Throws, with the cause, unless we may follow it.
std::string name_of_observable(pid_t process);

} // namespace tscope::tools
