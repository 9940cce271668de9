#pragma once

#include "analysis/meters/thread_names.hpp"
#include "analysis/meters/thread_sums.hpp"

namespace tscope::eventlog {

/// The sums of like threads, the busiest first. A process's first thread is a kind of its own, and
/// in a tree so is a command with a twentieth of the work.
inline std::vector<thread_figures> grouped(const cpu_figures& kernel) {
  thread_sums sums;
  for (const thread_figures& each : kernel.threads) {
    const std::string role = role_of(each, kernel.is_tree);
    const bool stands_out = kernel.is_tree && 20 * each.cpu > kernel.traced.cpu;
    const std::string pattern = stands_out ? each.name : kind_of(each.name, kernel.is_tree);
    sums.add(pattern + role, each.name + role, each);
  }
  return sums.busiest_first();
}

} // namespace tscope::eventlog
