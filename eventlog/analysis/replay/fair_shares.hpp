// Where many threads take their work from a common stock on few CPUs, the kernel's time slices
// decide which of them gets how much. With a core each, all that wanted to work at some moment
// would have had the same share of what was done then.
#pragma once

#include "analysis/replay/step_graph.hpp"

namespace tscope::eventlog::replay {

class fair_shares {
public:
  /// `members` is by the index of the thread. The graph must have all of the run's steps.
  fair_shares(const step_graph& graph, const std::vector<bool>& members);

  /// Moves work between the members' steps, and keeps its sum.
  void apply_to(std::vector<amounts>& takes) const;

private:
  /// A step that wanted a CPU from one of `moments_` to another.
  struct claim {
    std::uint32_t step;
    std::size_t from;
    std::size_t to;
    double work;
  };

  /// For each stretch between two moments, the sum of `amount(claim)` over those that cover it.
  template <class Amount> std::vector<double> by_stretch(Amount amount) const;

  /// In the CPU time that the whole run had had by then, so that other programs play no part.
  std::vector<double> moments_;
  std::vector<claim> claims_;
  /// What each claim gets of each stretch.
  std::vector<double> shares_;
};

} // namespace tscope::eventlog::replay
