// Which CPU each engine gets.
#pragma once

#include "support/cpu_mask.hpp"

#include <memory>
#include <vector>

#include <pthread.h>

struct hwloc_topology;

namespace tscope {

class topology {
public:
  /// This machine, read once.
  static const topology& of_this_machine();

  /// A machine in hwloc's synthetic notation, such as "package:2 core:4 pu:2", or this one for
  /// null. Where hwloc cannot tell, the topology has no CPUs.
  explicit topology(const char* synthetic);

  /// The allowed CPUs in the order that engines take them: `first`, then free cores by nearness to
  /// it, and only then the sibling threads of those cores.
  [[nodiscard]] std::vector<unsigned> filling_order(const cpu_mask& allowed, unsigned first) const;

  /// Whether the kernel agreed.
  [[nodiscard]] bool bind(pthread_t thread, unsigned cpu) const;

private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> hwloc_;
};

} // namespace tscope
