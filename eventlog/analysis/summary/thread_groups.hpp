#pragma once

#include "analysis/meters/thread_names.hpp"
#include "analysis/meters/thread_sums.hpp"
#include "timeline/thresholds.hpp"

namespace tscope::eventlog {

/// The sums of like threads, the busiest first. A process's first thread is a kind of its own, and
/// in a tree so is a command with a twentieth of the work.
inline std::vector<thread_figures> grouped(const cpu_figures& kernel) {
  thread_sums sums;
  for (const thread_figures& each : kernel.threads) {
    const std::string role = role_of(each, kernel.has_commands);
    const bool stands_out =
        kernel.has_commands && ratio(each.cpu, kernel.traced.cpu) > threshold::worth_naming;
    const std::string own_pattern =
        stands_out ? each.name : kind_of(each.name, kernel.has_commands);
    const std::string pattern = !each.group.empty() ? each.group : own_pattern;
    sums.add(pattern + role, each.name + role, each);
  }
  return sums.busiest_first();
}

} // namespace tscope::eventlog
