#pragma once

#include <stdexcept>
#include <string>

namespace tscope::tools {

/// The program cannot be run or traced. The status is the one that a shell would give.
class program_error : public std::runtime_error {
public:
  static constexpr int cannot_run = 126;
  static constexpr int not_found = 127;

  program_error(int exit_status, const std::string& text)
      : std::runtime_error(text), status(exit_status) {}

  int status;
};

struct program {
  std::string path;
  bool is_script = false;
  /// It or its interpreter is, so no library can be loaded into it.
  bool is_static = false;
};

/// Finds it as a shell would, and checks that it can be recorded.
program find_traceable(const std::string& name);

} // namespace tscope::tools
