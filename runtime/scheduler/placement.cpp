#include "scheduler/placement.hpp"

#include "support/environment.hpp"
#include "topology/topology.hpp"

#include <utility>

namespace tscope::detail {

placement::placement(const cpu_mask& allowed, unsigned engines)
    : allowed_(allowed),
      pins_(pin_variable().value_or(true) && engines <= allowed.count() && allowed.count() > 1) {}

std::optional<unsigned> placement::arrange(std::span<std::thread> workers) {
  const int cpu = pins_ ? sched_getcpu() : 0;
  if (cpu < 0) return std::nullopt;
  const auto first = static_cast<unsigned>(cpu);
  if (std::exchange(arranged_around_, cpu) != cpu) {
    if (pins_) {
      const topology& machine = topology::of_this_machine();
      const std::vector<unsigned> order = machine.filling_order(allowed_, first);
      pins_ = order.size() > workers.size();
      if (pins_) callers_cpu_ = order.front();
      for (std::size_t index = 0; pins_ && index < workers.size(); ++index)
        pins_ = machine.bind(workers[index].native_handle(), order[index + 1]);
    }
    // The workers may have inherited the one CPU of a pinned thread.
    if (!pins_)
      for (std::thread& worker : workers)
        pthread_setaffinity_np(worker.native_handle(), cpu_mask::native_size, allowed_.native());
  }
  return pins_ && allowed_.has(first) ? std::optional(callers_cpu_) : std::nullopt;
}

} // namespace tscope::detail
