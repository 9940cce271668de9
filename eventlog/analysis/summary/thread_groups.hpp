#pragma once

#include "analysis/metrics/thread_names.hpp"

#include <map>

namespace tscope::eventlog {

/// The sums of threads whose names differ only in their numbers, the busiest first. A process's
/// first thread is a kind of its own, since others inherit its name.
inline std::vector<thread_figures> grouped(const std::vector<thread_figures>& threads) {
  std::map<std::string, thread_figures> by_pattern;
  for (const thread_figures& each : threads) {
    const std::string role = each.tid == each.pid ? " (main)" : "";
    const std::string pattern = pattern_of(each.name);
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
