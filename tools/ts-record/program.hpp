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
  /// Why no hooks can be loaded into it or its interpreter, or else nothing.
  std::string obstacle;
};

/// Finds it as a shell would, and checks that it can be recorded.
program find_traceable(const std::string& name);

} // namespace tscope::tools
