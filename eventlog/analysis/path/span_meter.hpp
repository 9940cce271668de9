// The span of the run and of each site, and what the critical path is made of.
#pragma once

#include "analysis/path/chains.hpp"
#include "timeline/graph/signals.hpp"

namespace tscope::eventlog {

/// Each node carries the longest chain that leads to it. A fork copies that, and a join takes the
/// longer.
class span_meter {
public:
  span_meter() { chains_.add(); }

  void leave(trails& kept) { chains_.leave(kept); }

  void on(graph::node_added /*added*/) { chains_.add(); }
  void on(graph::path_began began) { chains_.clear(chain_of(began.at)); }
  void on(graph::path_ended ended) { chains_.join(chain_of(ended.at), longest); }

  void on(const graph::strand& work) {
    chains_.extend(chain_of(work.of->head), {charge::of(*work.of), work.cpu_time});
    chains_.note_run(chain_of(work.of->head), work.of->engine, {work.from, work.to});
  }

  void on(const graph::folded_strand& work);

  void on(const graph::folded_branch& branch) {
    chains_.extend(chain_of(branch.at), {{branch.place->index, 0}, branch.length});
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

  /// The span. It also gives each site its part of the critical path.
  std::uint64_t finish(std::deque<site>& sites) const;

private:
  /// The chain of the whole run comes before those of the nodes.
  static constexpr std::uint32_t longest = 0;
  static std::uint32_t chain_of(graph::node number) { return number + 1; }

  chains chains_;
};

} // namespace tscope::eventlog
