// What is alive while the graph is built. A record is reused once its subject has ended.
#pragma once

#include "timeline/sites/sites.hpp"
#include "timeline/wait_tracker.hpp"

namespace tscope::eventlog::graph {

/// A point of the run that edges lead to and from. The numbers are dense, and belong to records, so
/// they are reused with them.
using node = std::uint32_t;
inline constexpr node no_node = ~0U;

/// The conjunct or task that a context is in, or what it does outside any.
struct piece {
  site* place = nullptr;
  std::uint64_t conjunction_id = 0;
  /// Greater for a piece that began later, and so for one inside this.
  std::uint64_t order = 0;
  std::uint64_t began_at = 0;
  /// These three include the conjunctions that have ended inside it.
  std::uint64_t work = 0;
  std::uint64_t blocked = 0;
  std::uint64_t runnable = 0;
  bool is_task = false;
  /// It follows the end of a conjunct, and nothing has said that it is one.
  bool is_between = false;
};

struct open_scope {
  site* place;
  std::uint64_t began_at;
  std::uint64_t ran_before;
  std::uint16_t depth;
  bool is_outermost; ///< of its site
};

struct context {
  node head = no_node; ///< where its next strand begins
  std::uint32_t number = 0;
  std::uint32_t thread = 0;         ///< in the `thread_table`
  std::uint16_t engine = no_engine; ///< where it runs, or last ran
  context_state state = context_state::fresh;
  stop_reason why; ///< of its last stop
  /// The end of its last strand, or its last change of state.
  std::uint64_t since = 0;
  std::uint64_t runs_since = 0;
  std::uint64_t ran = 0;

  piece part;
  site* scope = nullptr; ///< the innermost, which a spark inherits
  site* inherited_scope = nullptr;
  std::vector<open_scope> scopes;

  /// Another context or a spark led to it, or it has stopped before.
  bool has_cause = false;
  /// It has taken a spark, and done nothing since that others could see.
  bool has_just_begun = false;
  site* wait_site = nullptr;
  /// The log's id for that.
  std::uint32_t wait_site_id = 0;
  std::uint64_t awaited_future = 0;
  std::uint64_t awaited_since = 0;

  /// Its thread hardly ever runs.
  bool is_helper = false;
  std::uint64_t born_at = 0;
  /// The end of its last wait if nobody ended that, or else 0, and its work until then.
  std::uint64_t resumed_at = 0;
  std::uint64_t ran_before_resuming = 0;
  /// The site of that wait if it timed out, and one at which it has then at once waited again.
  const site* timed_out_at = nullptr;
  const site* polls_at = nullptr;
  /// `occupancy::with_spare_cpu` when it last stopped.
  std::uint64_t spare_at_stop = 0;
  /// For how long workers have waited for it while it was in such waits.
  std::uint64_t awaited = 0;

  /// The CPU time that its samples say was spinning, and that has yet to be taken from its work.
  std::uint64_t spin_owed = 0;
  /// It is being taken now.
  bool pays_for_spin = false;

  /// As a member of a team.
  std::uint64_t ran_before_round = 0;
  bool is_at_barrier = false;

  [[nodiscard]] bool is_active() const {
    return state == context_state::running ||
           (state == context_state::runnable && why.is_preemption());
  }
  [[nodiscard]] bool stopped_for_lock() const { return why.is_lock() && !why.is_finished(); }
  [[nodiscard]] site& place_of_wait() const {
    if (wait_site != nullptr) return *wait_site;
    return scope != nullptr ? *scope : *part.place;
  }
};

/// A team's work from one barrier to the next.
struct team_round {
  std::uint64_t gate_id = 0;
  std::uint64_t work = 0;
  std::uint32_t arrived = 0;
  std::uint32_t members = 0;
  const site* barrier = nullptr;
  bool has_ended = false;
};

/// What the log has said of a round, before its members arrive.
struct round_contents {
  bool has_loop = false;
  /// The number of the context that had a `single` or `master` section, or 0.
  std::uint32_t section_by = 0;
  bool is_first = true;
};

struct conjunction {
  std::uint32_t slot = 0;
  std::uint64_t id = 0;
  node fork = no_node;
  node join = no_node;
  site* place = nullptr;
  site* scope = nullptr;
  std::uint64_t began_at = 0;
  std::uint64_t work = 0; ///< of the conjuncts that have ended
  /// A bit for the site of each conjunction around it, modulo 64.
  std::uint64_t sites_around = 0;
  context* owner = nullptr;
  std::uint32_t owner_number = 0;
  std::uint16_t engine = no_engine; ///< where it began
  bool is_outermost = false;        ///< of its site
  team_round round;
  round_contents contents;
  piece outer; ///< what the owner was in
};

struct spark {
  node start = no_node;
  bool is_task = false;
  site* place = nullptr;
  site* scope = nullptr;
  std::uint64_t conjunction_id = 0;
  std::uint64_t created_at = 0;
};

struct future {
  std::uint32_t slot = 0;
  node cause = no_node;
  site* place = nullptr;
  std::optional<std::uint64_t> set_at;
};

/// The point at which a context woke another, or released a lock.
struct wake_up {
  node at = no_node;
  std::uint32_t thread = 0;
  std::uint64_t time = 0;
  /// Where it had taken the lock, or null.
  const site* hold = nullptr;
  context* by = nullptr;

  [[nodiscard]] bool is_known() const { return at != no_node; }
};

using lock = timeline::tracked_lock<wake_up>;

/// Those who pass it depend on all who have arrived.
struct gate {
  node arrivals = no_node;
};

} // namespace tscope::eventlog::graph
