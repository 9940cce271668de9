// The span of the run and of each site, and what the critical path is made of.
#pragma once

#include "analysis/graph/signals.hpp"
#include "analysis/metrics/chains.hpp"

namespace tscope::eventlog {

struct span_figures {
  std::uint64_t length = 0;
  /// The same if the loops of teams were shared among ever more threads.
  double least = 0;

  /// If the work that `--what-if` names were faster.
  double what_if_work = 0;
  double what_if_length = 0;
  double what_if_least = 0;
  double what_if_serial = 0; ///< the part of the critical path outside any conjunction
};

/// Each node carries the longest chain that leads to it. A fork copies that, and a join takes the
/// longer.
class span_meter {
public:
  span_meter() { chains_.add(); }

  void on(graph::node_added /*added*/) { chains_.add(); }
  void on(graph::path_began began) { chains_.clear(chain_of(began.at)); }
  void on(graph::path_ended ended) { chains_.join(chain_of(ended.at), longest); }

  void on(const graph::strand& work) {
    const graph::context& doer = *work.of;
    const double share =
        doer.part.place->what_if_share * (doer.scope != nullptr ? doer.scope->what_if_share : 1);
    // The signed conversion is one instruction.
    const double what_if_time =
        share * static_cast<double>(static_cast<std::int64_t>(work.cpu_time));
    what_if_work_ += what_if_time;
    chains_.extend(chain_of(doer.head), {charge::of(doer), work.cpu_time}, what_if_time);
  }

  void on(const graph::folded_strand& work);

  void on(const graph::folded_branch& branch) {
    chains_.extend(chain_of(branch.at), {{branch.place->index, 0}, branch.length},
                   branch.place->what_if_share * static_cast<double>(branch.length));
  }

  void on(const graph::summed<site_folded>& folded) {
    what_if_work_ += (folded.place->what_if_share - 1) *
                     static_cast<double>(folded.sums.own_work + folded.sums.own_in_scope);
  }

  [[gnu::always_inline]] void on(const graph::edge& link) {
    if (link.is_first) {
      chains_.copy(chain_of(link.from), chain_of(link.to));
      return;
    }
    if (link.kind == graph::edge_kind::hand_over) return;
    const std::uint64_t delay = chains_.join(chain_of(link.from), chain_of(link.to));
    if (link.blame != nullptr)
      chains_.note(chain_of(link.to), {{link.blame->index, charge::handed_on}, delay});
  }

  void on(const graph::conjunction_closed& ended) {
    if (!ended.closed->is_outermost) return;
    ended.closed->place->figures.conjunctions.span +=
        chains_.length(chain_of(ended.last)) - chains_.length(chain_of(ended.closed->fork));
  }

  /// Also gives each site its part of the critical path.
  span_figures finish(std::deque<site>& sites) const;

private:
  /// The chain of the whole run comes before those of the nodes.
  static constexpr std::uint32_t longest = 0;
  static std::uint32_t chain_of(graph::node number) { return number + 1; }

  chains chains_;
  double what_if_work_ = 0;
};

} // namespace tscope::eventlog
