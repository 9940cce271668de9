#include "topology/machine.hpp"

#include "support/warn.hpp"
#include "topology/topology.hpp"

namespace tscope {

std::optional<unsigned> cpu_to_fill(unsigned index, const cpu_mask& allowed, unsigned first) try {
  const std::vector<unsigned> order = topology::of_this_machine().filling_order(allowed, first);
  return index < order.size() ? std::optional(order[index]) : std::nullopt;
} catch (const std::bad_alloc&) {
  warn("out of memory; engine ", index, " runs unpinned");
  return std::nullopt;
}

bool bind_this_thread(unsigned cpu) {
  return topology::of_this_machine().bind(pthread_self(), cpu);
}

} // namespace tscope
