#include "topology/machine.hpp"

#include "support/environment.hpp"

#include <charconv>

namespace tscope {

std::optional<unsigned> cpu_to_fill(unsigned index, const cpu_mask& allowed, unsigned /*first*/) {
  const std::string_view order = variable(cpu_order_variable);
  for (const char* at = order.begin(); at < order.end(); ++at) {
    unsigned cpu = max_cpus;
    at = std::from_chars(at, order.end(), cpu).ptr;
    if (!allowed.has(cpu)) continue;
    if (index == 0) return cpu;
    --index;
  }
  return std::nullopt;
}

bool bind_this_thread(unsigned cpu) {
  return cpu_mask::only(cpu).apply_to_this_thread();
}

} // namespace tscope
