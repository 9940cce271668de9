#pragma once

#include "timeline/cpu/cpu_meter.hpp"

#include <map>

namespace tscope::eventlog {

/// The figures of like threads, summed. A group goes by its threads' name if they all have the
/// same, and otherwise by its pattern.
class thread_sums {
public:
  void add(const std::string& pattern, const std::string& name, const thread_figures& thread) {
    thread_figures& group = by_pattern_[pattern];
    group.name = group.count == 0 || group.name == name ? name : pattern;
    group.include(thread);
  }

  [[nodiscard]] std::size_t size() const { return by_pattern_.size(); }
  [[nodiscard]] bool has(const std::string& pattern) const { return by_pattern_.contains(pattern); }

  [[nodiscard]] std::vector<thread_figures> busiest_first() const {
    std::vector<thread_figures> groups;
    groups.reserve(by_pattern_.size());
    for (const auto& [pattern, group] : by_pattern_) groups.push_back(group);
    std::ranges::stable_sort(groups, std::greater{}, &thread_figures::cpu);
    return groups;
  }

private:
  std::map<std::string, thread_figures> by_pattern_;
};

} // namespace tscope::eventlog
