// The CPU time that a process's children use while a log lasts, and that the log lacks.
#pragma once

#include "kernel/accounts.hpp"

namespace tscope::kernel {

class children_cpu {
public:
  void begin(pid_t process) { before_ = latest_ = children_cpu_time_of(process_ = process); }
  /// Once the process has gone, the last reading stands.
  void read() { latest_ = std::max(children_cpu_time_of(process_), latest_); }

  [[nodiscard]] std::uint64_t used() const { return latest_ - before_; }

private:
  pid_t process_ = 0;
  std::uint64_t before_ = 0;
  std::uint64_t latest_ = 0;
};

} // namespace tscope::kernel
