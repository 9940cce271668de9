#pragma once

#include "analysis/metrics/thread_names.hpp"

#include <map>

namespace tscope::eventlog {

/// The sums of like threads, the busiest first. A process's first thread is a kind of its own, and
/// in a tree so is a command with a twentieth of the work.
inline std::vector<thread_figures> grouped(const cpu_figures& kernel) {
  std::map<std::string, thread_figures> by_pattern;
  for (const thread_figures& each : kernel.threads) {
    const std::string role = role_of(each, kernel.is_tree);
    const bool stands_out = kernel.is_tree && 20 * each.cpu > kernel.traced.cpu;
    const std::string pattern = stands_out ? each.name : kind_of(each.name, kernel.is_tree);
    thread_figures& group = by_pattern[pattern + role];
    const bool has_one_name = group.count == 0 || group.name == each.name + role;
    group.name = (has_one_name ? each.name : pattern) + role;
    group.include(each);
  }
  std::vector<thread_figures> groups;
  groups.reserve(by_pattern.size());
  for (const auto& [pattern, group] : by_pattern) groups.push_back(group);
  std::ranges::stable_sort(groups, std::greater{}, &thread_figures::cpu);
  return groups;
}

} // namespace tscope::eventlog
