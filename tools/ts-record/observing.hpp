// Recording a process from outside: one that is running already, or that no library can be loaded
// into.
#pragma once

#include <string>
#include <vector>

#include <sys/types.h>

namespace tscope::tools {

/// Throws if /proc would tell of other processes than those that are meant.
void require_own_proc();

/// The name of a running process. Throws, with the cause, unless we may follow it.
std::string name_of_observable(pid_t process);

/// The recorder's command, for the log that TSCOPE_OUTPUT names.
std::vector<std::string> command_to_observe(pid_t process, bool is_tree);

/// In a process that is about to exec `arguments`. It returns once a recorder follows it.
void await_observer(char** arguments, bool is_tree);

/// It points into `words`, and ends with a null pointer.
std::vector<char*> as_arguments(std::vector<std::string>& words);

} // namespace tscope::tools
