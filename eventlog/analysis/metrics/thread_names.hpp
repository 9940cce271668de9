#pragma once

#include "analysis/cpu/cpu_meter.hpp"
#include "analysis/graph/thread_table.hpp"

namespace tscope::eventlog {

/// With a star for each number.
inline std::string pattern_of(std::string_view name) {
  std::string pattern;
  for (const char letter : name) {
    const bool is_digit = letter >= '0' && letter <= '9';
    if (!is_digit || !pattern.ends_with('*')) pattern += is_digit ? '*' : letter;
  }
  return pattern;
}

/// Gives threads the kernel's names for them, and makes those that are alike differ.
inline void name_threads(std::vector<named_thread>& threads,
                         const std::vector<thread_figures>& accounts) {
  std::unordered_map<std::uint32_t, const thread_figures*> by_tid;
  for (const thread_figures& each : accounts) by_tid.emplace(each.tid, &each);
  std::map<std::string, unsigned> uses;
  for (named_thread& each : threads) {
    if (const auto known = by_tid.find(each.tid); known != by_tid.end()) {
      each.pid = known->second->pid;
      each.name = known->second->name + (each.pid == each.tid ? " (main)" : "");
    }
    each.kind = pattern_of(each.name);
    ++uses[each.name];
  }
  std::map<std::string, unsigned> of_kind;
  for (const named_thread& each : threads) ++of_kind[each.kind];
  for (named_thread& each : threads) {
    if (uses[each.name] == of_kind[each.kind]) each.kind = each.name;
    if (uses[each.name] > 1 && each.tid != 0) each.name += " (" + std::to_string(each.tid) + ")";
  }
}

} // namespace tscope::eventlog
