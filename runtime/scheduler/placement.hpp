// Where a scheduler's engines run.
#pragma once

#include "topology/thread_pin.hpp"

#include <optional>
#include <span>
#include <thread>

namespace tscope::detail {

class placement {
public:
  /// Engines are pinned if they fit on the allowed CPUs, unless TSCOPE_PIN=off.
  placement(const cpu_mask& allowed, unsigned engines);

  /// Gives each worker a CPU of its own. The result is the CPU to pin the calling thread to, if
  /// any: the one that it is on, unless there is a faster kind.
  std::optional<unsigned> arrange(std::span<std::thread> workers);

  [[nodiscard]] const cpu_mask& allowed() const { return allowed_; }

private:
  cpu_mask allowed_;
  bool pins_;
  int arranged_around_ = -1;
  unsigned callers_cpu_ = 0;
};

} // namespace tscope::detail
