// Sums parts of steps by what a user could make faster.
#pragma once

#include "analysis/replay/scenario.hpp"

namespace tscope::eventlog {

class work_by_name {
public:
  using sums = std::map<std::uint32_t, double>;

  /// The graph must outlive it.
  explicit work_by_name(const replay::step_graph& graph)
      : graph_(&graph), by_activity_(graph.activities.size()), by_group_(graph.samples.groups()) {}

  void add(std::uint32_t step, double outside_lock, double under_lock) {
    const replay::step& its = graph_->steps[step];
    by_activity_[its.activity] += outside_lock + under_lock;
    if (by_group_.empty()) return;
    const auto [outside, inside] = replay::sample_groups_of(*graph_, its);
    if (outside != replay::none) by_group_[outside] += outside_lock;
    if (inside != replay::none) by_group_[inside] += under_lock;
  }

  template <class Index> [[nodiscard]] sums by(Index replay::activity::* index) const {
    sums all;
    for (std::size_t each = 0; each < by_activity_.size(); ++each)
      if (by_activity_[each] > 0) all[graph_->activities[each].*index] += by_activity_[each];
    return all;
  }

  /// Calls `visit(functions, work)`, perhaps several times for one stack.
  template <class Visit> void for_each_stack(Visit visit) const {
    graph_->samples.for_each_share([&](std::uint32_t group, std::uint32_t stack, double share) {
      const std::vector<std::uint32_t>& functions = graph_->samples.stacks()[stack];
      if (by_group_[group] > 0 && !functions.empty()) visit(functions, share * by_group_[group]);
    });
  }

  /// By the innermost of the program's own.
  [[nodiscard]] sums by_function() const {
    sums all;
    for_each_stack([&](const auto& functions, double work) { all[functions.front()] += work; });
    return all;
  }

private:
  const replay::step_graph* graph_;
  std::vector<double> by_activity_;
  std::vector<double> by_group_;
};

/// The greatest first.
inline std::vector<std::pair<std::uint32_t, double>> greatest(const work_by_name::sums& all,
                                                              std::size_t most) {
  std::vector<std::pair<std::uint32_t, double>> ranked(all.begin(), all.end());
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& each) { return each.second; });
  ranked.resize(std::min(ranked.size(), most));
  return ranked;
}

} // namespace tscope::eventlog
