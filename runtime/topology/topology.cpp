#include "topology/topology.hpp"

#include <algorithm>
#include <atomic>
#include <map>
#include <tuple>

#include <hwloc.h>

namespace tscope {
namespace {

hwloc_topology_t load_this_machine() {
  hwloc_topology_t hwloc = nullptr;
  if (hwloc_topology_init(&hwloc) != 0) return nullptr;
#if HWLOC_API_VERSION >= 0x00020500
  // Otherwise hwloc visits every CPU, also those outside the mask.
  hwloc_topology_set_flags(hwloc, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
#endif
  if (hwloc_topology_load(hwloc) == 0) return hwloc;
  hwloc_topology_destroy(hwloc);
  return nullptr;
}

/// Greater for a faster kind of core, and the same for all where hwloc cannot rank them.
int speed_of([[maybe_unused]] hwloc_topology_t hwloc, [[maybe_unused]] hwloc_obj_t cpu) {
  int efficiency = -1;
#if HWLOC_API_VERSION >= 0x00020400
  if (const int kind = hwloc_cpukinds_get_by_cpuset(hwloc, cpu->cpuset, 0); kind >= 0)
    hwloc_cpukinds_get_info(hwloc, static_cast<unsigned>(kind), nullptr, &efficiency, nullptr,
                            nullptr, 0);
#endif
  return efficiency;
}

} // namespace

const topology& topology::of_this_machine() {
  // No lock, which a fork could leave held. Never freed, since engines outlive static destructors.
  static constinit std::atomic<const topology*> shared{nullptr};
  const topology* known = shared;
  if (known != nullptr) return *known;
  auto loaded = std::make_unique<const topology>(load_this_machine());
  return shared.compare_exchange_strong(known, loaded.get()) ? *loaded.release() : *known;
}

topology::topology(hwloc_topology* loaded) : hwloc_(loaded, hwloc_topology_destroy) {}

std::vector<unsigned> topology::filling_order(const cpu_mask& allowed, unsigned first) const {
  hwloc_topology_t hwloc = hwloc_.get();
  if (hwloc == nullptr) return {};
  std::vector<hwloc_obj_t> cpus;
  for (hwloc_obj_t cpu = nullptr;
       (cpu = hwloc_get_next_obj_by_type(hwloc, HWLOC_OBJ_PU, cpu)) != nullptr;)
    if (allowed.has(cpu->os_index)) cpus.push_back(cpu);
  std::ranges::stable_partition(cpus, [&](hwloc_obj_t cpu) { return cpu->os_index == first; });

  std::map<hwloc_obj_t, unsigned> taken_in_core;
  std::vector<std::tuple<unsigned, int, int, unsigned, unsigned>> ranked;
  for (hwloc_obj_t cpu : cpus) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(hwloc, HWLOC_OBJ_CORE, cpu);
    const unsigned siblings_before = taken_in_core[core != nullptr ? core : cpu]++;
    const int nearness = hwloc_get_common_ancestor_obj(hwloc, cpu, cpus.front())->depth;
    ranked.emplace_back(siblings_before, -speed_of(hwloc, cpu), -nearness, cpu->logical_index,
                        cpu->os_index);
  }
  std::ranges::sort(ranked);

  std::vector<unsigned> order(ranked.size());
  std::ranges::transform(ranked, order.begin(), [](const auto& rank) { return std::get<4>(rank); });
  return order;
}

bool topology::bind(pthread_t thread, unsigned cpu) const {
  if (hwloc_ == nullptr) return false;
  hwloc_obj_t unit = hwloc_get_pu_obj_by_os_index(hwloc_.get(), cpu);
  return unit != nullptr && hwloc_set_thread_cpubind(hwloc_.get(), thread, unit->cpuset, 0) == 0;
}

} // namespace tscope
