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

  /// Takes over a loaded topology. With null, as where hwloc cannot tell, it has no CPUs.
  explicit topology(hwloc_topology* loaded);

  /// The allowed CPUs in the order that engines take them: free cores before sibling threads, fast
  /// ones before slow ones, and then by nearness to `first`, which leads its own kind.
  [[nodiscard]] std::vector<unsigned> filling_order(const cpu_mask& allowed, unsigned first) const;

  /// Whether the kernel agreed.
  [[nodiscard]] bool bind(pthread_t thread, unsigned cpu) const;

private:
  std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> hwloc_;
};

} // namespace tscope
