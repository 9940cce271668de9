#pragma once

#include <sys/types.h>

namespace tscope::tools {

/// A process beside the program in our process group. A signal that it has too was sent to the
/// whole group, as by Ctrl-C or `kill %1`, and must not reach the program a second time through us.
class group_probe {
public:
  /// Every signal must be blocked.
  void start();
  void end() const;

  /// It forgets the signal.
  [[nodiscard]] bool has_had(int signal) const;

private:
  pid_t pid_ = -1;
  int line_ = -1;
};

} // namespace tscope::tools
