#include "analysis/replay/fair_shares.hpp"

#include "timeline/thresholds.hpp"

#include <numeric>

namespace tscope::eventlog::replay {
namespace {

struct wish {
  std::uint32_t step;
  double from;
  double to;
};

/// The steps after which their thread goes on without a wait.
std::vector<bool> steps_that_go_on(const std::vector<step>& steps) {
  std::vector<bool> goes_on(steps.size());
  for (const step& each : steps)
    if (each.after.own != none && each.after.other == none && each.takes.delay == 0)
      goes_on[each.after.own] = true;
  return goes_on;
}

/// Pools wake their threads in a chain, and here each link waited for a CPU. On cores of their
/// own, each of those awake, who are half on average, would have done only as much as the link.
std::vector<wish> wishes_in(const std::vector<step>& steps, double threads) {
  const std::vector<bool> goes_on = steps_that_go_on(steps);
  std::vector<wish> all;
  std::vector<double> ends(steps.size());
  const auto end_of = [&](std::uint32_t index) { return index != none ? ends[index] : 0; };
  for (std::uint32_t index = 0; index < steps.size(); ++index) {
    const step& each = steps[index];
    const double ready = std::max({end_of(each.after.own), end_of(each.after.other),
                                   static_cast<double>(each.open.woke_after)});
    ends[index] = std::max(static_cast<double>(each.open.ended_after), ready);
    if (goes_on[index] && each.takes.work < threshold::less_than_a_slice)
      ends[index] = std::min(ready + threads / 2 * each.takes.work, ends[index]);
    else if (ends[index] > ready && each.takes.work > each.takes.held)
      all.push_back({index, ready, ends[index]});
  }
  return all;
}

} // namespace

template <class Amount> std::vector<double> fair_shares::by_stretch(Amount amount) const {
  std::vector<double> sums(moments_.size());
  for (const claim& each : claims_) {
    sums[each.from] += amount(each);
    sums[each.to] -= amount(each);
  }
  std::partial_sum(sums.begin(), sums.end(), sums.begin());
  return sums;
}

fair_shares::fair_shares(const step_graph& graph, const std::vector<bool>& members) {
  const std::vector<wish> wishes =
      wishes_in(graph.steps, static_cast<double>(std::ranges::count(members, true)));
  for (const wish& each : wishes) moments_.insert(moments_.end(), {each.from, each.to});
  std::ranges::sort(moments_);
  const auto index_of = [&](double moment) {
    return static_cast<std::size_t>(std::ranges::lower_bound(moments_, moment) - moments_.begin());
  };
  for (const wish& each : wishes) {
    const amounts& takes = graph.steps[each.step].takes;
    claims_.push_back({each.step, index_of(each.from), index_of(each.to), takes.work - takes.held});
  }
  shares_ = by_stretch([](const claim& /*each*/) { return 1.0; });
  for (std::size_t at = 0; at + 1 < moments_.size(); ++at)
    shares_[at] = ratio(moments_[at + 1] - moments_[at], shares_[at]);
  std::erase_if(claims_, [&](const claim& each) {
    return !members[graph.activities[graph.steps[each.step].activity].thread];
  });
}

void fair_shares::apply_to(std::vector<amounts>& takes) const {
  const auto free_work = [&](const claim& each) {
    return takes[each.step].work - takes[each.step].held;
  };
  const auto length_of = [&](const claim& each) { return moments_[each.to] - moments_[each.from]; };
  // A what-if makes the work of some stretches less.
  const std::vector<double> was =
      by_stretch([&](const claim& each) { return ratio(each.work, length_of(each)); });
  const std::vector<double> is =
      by_stretch([&](const claim& each) { return ratio(free_work(each), length_of(each)); });
  std::vector<double> so_far(moments_.size() + 1);
  for (std::size_t at = 0; at < moments_.size(); ++at)
    so_far[at + 1] = so_far[at] + shares_[at] * std::max(ratio(is[at], was[at]), 0.0);

  const auto share_of = [&](const claim& each) { return so_far[each.to] - so_far[each.from]; };
  double work = 0;
  double shared = 0;
  for (const claim& each : claims_) {
    work += free_work(each);
    shared += share_of(each);
  }
  if (shared == 0) return;
  for (const claim& each : claims_) {
    amounts& its = takes[each.step];
    its.span = its.work = its.held + share_of(each) * work / shared;
  }
}

} // namespace tscope::eventlog::replay
