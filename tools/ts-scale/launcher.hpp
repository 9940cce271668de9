// Runs one command at a time, each in a session of its own, so that all of it can be ended.
#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <csignal>

namespace tscope::tools {

using seconds = std::chrono::duration<double>;

struct ending {
  /// As `waitpid` gives it.
  int status = 0;
  bool was_too_slow = false;
  seconds took{};
  /// The end of what it wrote to standard error.
  std::string messages{};
};

class launcher {
public:
  launcher();

  /// Its standard output is thrown away. A signal that would end us ends the command first. Throws
  /// std::system_error if it cannot start.
  ending run(std::vector<std::string> command, const std::string& input,
             std::optional<seconds> limit);

private:
  sigset_t awaited_{};
};

} // namespace tscope::tools
