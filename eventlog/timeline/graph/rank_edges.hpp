// What a rank does after a collective that all take part in follows from what all did before it.
#pragma once

#include "timeline/graph/sync_edges.hpp"

namespace tscope::eventlog::graph {

/// It must see each change of a context after `strands` does.
template <class Consumer> class rank_edges {
public:
  rank_edges(strands<Consumer>& contexts, sync_edges<Consumer>& syncs, bool is_one_job)
      : strands_(&contexts), syncs_(&syncs), is_one_job_(is_one_job) {}

  void on(instant at, meeting_reached reached) {
    if (!is_one_job_) return;
    // No rank is two meetings behind another.
    syncs_->on(at, gate_ended{gate_of(reached.number - 2)});
    syncs_->on(at, gate_reached{gate_of(reached.number)});
    strands_->acting(at.engine).awaited_meeting = reached.number;
  }

  void on(instant at, const context_changed& changed) {
    if (changed.context->state != context_state::running || !changed.context->why.is_mpi_meeting())
      return;
    if (const std::uint64_t number = std::exchange(strands_->acting(at.engine).awaited_meeting, 0);
        number != 0)
      syncs_->on(at, gate_passed{gate_of(number)});
  }

private:
  /// An engine's own ids have its number in these bits, and none has this.
  static std::uint64_t gate_of(std::uint64_t meeting) {
    return std::uint64_t{no_engine} << 48U | meeting;
  }

  strands<Consumer>* strands_;
  sync_edges<Consumer>* syncs_;
  bool is_one_job_;
};

} // namespace tscope::eventlog::graph
