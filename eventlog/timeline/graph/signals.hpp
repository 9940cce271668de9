// What the builder tells its consumers, in time order. A consumer has an `on` for each that it
// needs. Pointers to records hold for the call.
#pragma once

#include "timeline/graph/records.hpp"
#include "timeline/thresholds.hpp"

namespace tscope::eventlog::graph {

// The graph itself.

/// Where the log has a strand only as a part of a sum.
enum class folded_part : std::uint8_t { no, outside_sites, in_sites, in_teams };

/// Work of one context with no edge inside. It moves the context's head on. For folded tasks that
/// ran in no context of the log, `of` only stands in, and is not running.
struct strand {
  const context* of;
  std::uint64_t from;
  std::uint64_t to;
  /// What counts as work. It is the length, unless the log has the kernel's accounts.
  std::uint64_t cpu_time;
  /// What that takes on enough cores, which is less only where forks were folded.
  std::uint64_t span;
  /// The context's own, or else the last that were folded, whose work comes with their sums.
  site* place;
  site* scope;
  folded_part folded = folded_part::no;
  bool has_folded_scope = false;

  [[nodiscard]] bool has_folded_forks() const { return folded >= folded_part::in_sites; }
};

/// That of a lock, `hand_over`, is no dependence: in another run, the order could be the reverse.
/// That of a `spin` is a guess: it comes from a context that worked meanwhile.
enum class edge_kind : std::uint8_t {
  spawn,
  fork,
  join,
  future,
  gate,
  wake_up,
  hand_over,
  spin,
  message
};

/// What follows `to` depends on all that led to `from`.
struct edge {
  edge_kind kind;
  node from;
  node to;
  /// `to` starts afresh: it depends on nothing that led to it before.
  bool is_first = false;
  /// The site that answers for the delay, if this edge is what `to` has to wait for.
  const site* blame = nullptr;
};

// clang-format off

/// The next number comes into use.
struct node_added { node number; };
/// It starts afresh, and depends on nothing.
struct path_began { node at; };
/// The run depends on it, though no edge may say so.
struct path_ended { node at; };
/// The end of the process has cut it off, so the run did not wait for it.
struct path_killed { node at; };

// Contexts, their pieces and scopes.

/// The context is in its new state, and `since` is when it entered `from`.
struct state_changed { const context* of; context_state from; std::uint64_t since; };
/// The context is about to enter a piece of another site.
struct place_changed { const context* of; site* to; };
struct piece_ended { const context* of; std::uint64_t time; };
struct scope_closed { const context* of; const open_scope* scope; std::uint64_t time; };

// Conjunctions and sparks.

/// `by` is still in the piece around it.
struct conjunction_opened { const context* by; const conjunction* opened; };
/// After `piece_ended`.
struct conjunct_joined { const context* by; const conjunction* into; std::uint64_t time; };
/// `last` is the node that all of it leads to.
struct conjunction_closed { const conjunction* closed; node last; instant at; };
struct spark_offered { const context* by; const spark* offered; };
/// The spark is a task with a site of its own, and not of the one that it was offered as.
struct spark_placed { const spark* placed; site* assumed; };
enum class spark_fate : std::uint8_t { run, stolen, taken_back };
struct spark_ended { const spark* ended; spark_fate fate; instant at; };

// Futures.

struct future_made { const future* made; };
struct future_settled { const context* by; const future* settled; };
/// Without a wait.
struct future_used { const future* used; std::uint64_t time; };
struct future_wait_began { const future* awaited; std::uint64_t time; };
struct future_wait_ended { const future* awaited; time_window wait; };

// Wake-ups and locks.

/// After the edge between the two.
struct wake_up_sent { node from; node at; };
struct lock_wait_began { const lock* awaited; std::uint64_t time; bool is_reader; };
struct hold_ended { const context* by; const lock* of; const site* place; time_window held; bool is_shared; };
struct short_holds { const context* by; const lock* of; const site* place; holds_summed sums; };
struct lock_waits_folded { const lock* awaited; const site* place; moments waits; };

// Teams.

/// What the owner of a region did before it became a member.
struct team_gathered { site* team; std::uint64_t work; };
/// A member starts on its part, at the region's beginning or after a barrier.
struct round_began { const context* of; const conjunction* region; };
/// All members have arrived.
struct round_ended { const conjunction* region; };
template <class Change> struct in_round { const context* of; const conjunction* region; Change what; };

// clang-format on

/// After the edge from its cause, and before the context's state changes.
struct wait_ended {
  const context* of;
  /// Up to its next run.
  time_window wait;
  const wake_up* cause;
  const lock* awaited;
  bool has_timed_out;
  /// The log ends first.
  bool is_cut_short;
  /// Of its cause, or without one, of its reason.
  evidence source;
  /// The last part, in which no context could run.
  std::uint64_t stall = 0;
  /// The part in which a CPU had nothing to do.
  std::uint64_t beside_idle_cpu = 0;
  /// It is a helper's, or one of a row of polls. Such a wait holds up the run only by its stall.
  bool is_idle = false;
  /// For a wait that nobody ended: the head of the context that was last at work, or `no_node`.
  node latest = no_node;
  /// It is for input or output, and no thread in the log can have ended it.
  bool is_outside = false;
  /// It is for MPI's messages, and the log has their other sides. So what of it follows its cause
  /// is the time that they took to travel.
  bool has_messages = false;

  [[nodiscard]] std::uint64_t after_cause() const {
    return wait.to - (cause != nullptr ? cause->time : wait.from);
  }
};

/// In place of a strand, for running time that samples show to be spinning. It comes after the edge
/// from `awaited`, which is null if nobody worked meanwhile. What a context still owes at its end
/// has no duration.
struct spun {
  const context* of;
  time_window during;
  std::uint64_t cpu_time;
  const context* awaited;
};

inline bool is_work_of_a_poll(double work, double sleep) {
  return work < std::min(threshold::work_of_a_poll, threshold::share_of_a_poll * sleep);
}

/// A member of a team has reached a barrier.
struct member_arrived {
  const context* of;
  const conjunction* region;
  const site* barrier;
  std::uint64_t work; ///< its own, in this round
  /// It is the last, the others had next to no work, and that is or may be by `single` or `master`.
  bool is_solo;
  /// Only for a last member that is not solo: its work over the team's mean.
  std::optional<std::uint64_t> excess;
};

// Folded work.

/// The time in a folded stretch in which its context waited, for reasons that the sums lack.
struct waits_folded {
  const context* of;
  time_window during;
};

/// A node's chain goes on through folded work of this site.
struct folded_branch {
  node at;
  const site* place;
  std::uint64_t length;
};

template <class Sums> struct summed {
  site* place;
  Sums sums;
  std::uint16_t engine;
};

inline moments moments_of(const durations_folded& sums) {
  return {sums.count, sums.total, sums.least, std::max(sums.least, sums.most),
          static_cast<double>(sums.squares)};
}

} // namespace tscope::eventlog::graph
