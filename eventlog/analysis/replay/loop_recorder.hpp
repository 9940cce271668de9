// Gathers what each member of a team does in a round, and makes a `loop` of that.
#pragma once

#include "analysis/replay/step_graph.hpp"
#include "timeline/graph/signals.hpp"

namespace tscope::eventlog::replay {

/// A context's part in a round.
struct seat {
  std::uint32_t slot = none; ///< of the region
  std::uint32_t member = 0;
  std::uint64_t round = 0;
};

class loop_recorder {
public:
  /// The graph must outlive it.
  explicit loop_recorder(step_graph& graph) : graph_(&graph) {}

  seat join(const graph::context& self, const graph::conjunction& region);
  [[nodiscard]] bool is_open(seat taken) const {
    return taken.slot != none && rounds_[taken.slot].number == taken.round;
  }

  // These need a seat that is open.

  [[nodiscard]] bool changes_section(seat taken, const work_share_began& began) const {
    return rounds_[taken.slot].members[taken.member].is_in_section != is_for_one_thread(began.kind);
  }
  /// `step` is `none` if it was skipped.
  void add_step(seat taken, std::uint32_t step, double work);
  void note(seat taken, const graph::context& self, const work_share_began& began);
  void note(seat taken, const graph::context& self, const chunks_run& chunks);
  void note(seat taken, const graph::member_arrived& arrival);
  /// Tasks share out the work, so the size of the team is of no account.
  void note_task(seat taken) { rounds_[taken.slot].has_tasks = true; }

  void end_round(const graph::conjunction& region);

private:
  struct member {
    /// Threads are created in the order of their numbers in the team. The owner has 0.
    std::uint32_t rank = 0;
    member_work work{};
    bool is_in_section = false;
    /// When its latest chunks ended, and its work until then.
    std::uint64_t chunks_since = 0;
    std::uint64_t ran_before_chunks = 0;
  };

  struct round {
    std::uint64_t number = 0;
    std::vector<member> members;
    loop gathered;
    bool has_tasks = false;
  };

  static void add_chunks(round& open, chunk_group more);
  static void settle_sections(round& ended);
  void keep(round& ended, const graph::conjunction& region);

  step_graph* graph_;
  std::deque<round> rounds_; ///< by the region's slot
  std::size_t chunks_kept_ = 0;
};

} // namespace tscope::eventlog::replay
