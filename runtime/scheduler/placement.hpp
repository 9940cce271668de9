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

  /// Gives each worker a CPU other than the calling thread's. The result is the CPU to pin that
  /// thread to, if any.
  std::optional<unsigned> arrange(std::span<std::thread> workers);

  [[nodiscard]] const cpu_mask& allowed() const { return allowed_; }

private:
  cpu_mask allowed_;
  bool pins_;
  int arranged_around_ = -1;
};

} // namespace tscope::detail
