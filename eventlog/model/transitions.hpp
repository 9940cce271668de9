// What events say, in one vocabulary for every dialect. `log_model` gives these just as the log has
// them, so they can contradict each other.
#pragma once

#include "model/dialect.hpp"
#include "model/folded.hpp"

#include <optional>

namespace tscope::eventlog {

/// What the log has said of an engine so far.
struct logged_engine {
  /// The last context to run here, until it stops.
  std::optional<std::uint32_t> unstopped;
  bool in_gc = false;
  bool has_collected_since_run = false;
  /// For its next stop.
  std::uint32_t wait_site = 0;

  /// A collection ends a run whose stop is missing.
  [[nodiscard]] std::optional<std::uint32_t> running() const {
    return has_collected_since_run ? std::nullopt : unstopped;
  }
};

/// The fields of `spark_counters` that never go down: all but the last.
using spark_totals = std::array<std::uint64_t, 6>;

/// Mercury's number for the context of a spark that has yet to get one.
inline constexpr std::uint32_t next_context_to_run = ~0U;

// clang-format off

// Contexts.
struct context_created { std::uint32_t context; };
struct context_ran { std::uint32_t context; logged_engine before; };
struct context_stopped { std::uint32_t context; stop_reason why; logged_engine before; };
struct context_queued { std::uint32_t context; };
/// A request is only sent to the context's engine, and says nothing of its state.
struct context_woken { std::uint32_t context; bool is_request; };
/// Data has moved in a pipe that the context is reading or writing, which may or may not wait.
struct context_offered_wake_up { std::uint32_t context; };
/// These two are of the engine's next run. It was woken in place of this context, or by nobody.
struct context_wake_up_taken { std::uint32_t context; };
struct wait_timed_out {};
/// The kernel says that no thread in the log has woken it.
struct woken_from_outside {};
/// Of the engine's next stop or wake-up, which otherwise is a hook's or the runtime's own.
struct evidence_given { evidence source; };
struct context_migrated { std::uint32_t context; };
struct context_marked_for_sparks { std::uint32_t context; };
struct context_labelled { std::uint32_t context; std::string_view label; };
struct context_released { std::uint32_t context; bool may_run_again; };
/// The place of the context's next wait.
struct wait_site_named { std::uint32_t site; };

// Engines.
struct engine_created { std::uint16_t engine; };
struct engine_deleted { std::uint16_t engine; };
struct engine_paused {};
struct engine_resumed {};
struct engine_searched {};
struct engine_slept {};
struct tracer_wait_ended { std::uint64_t duration; };
/// The engine asks the others to stop, and will lead the collection.
struct gc_requested {};
struct gc_began { logged_engine before; };
struct gc_ended { logged_engine before; };
/// From the engine that led the collection.
struct gc_reported { std::uint64_t bytes_copied; };

// Scopes. Either one ends all that are at its depth or deeper, since ends can be lost.
struct scope_entered { std::uint32_t site; std::uint16_t depth; };
struct scope_left { std::uint16_t depth; };
/// Those of marked_scopes.hpp may be left and entered again, so this gives their true duration.
struct marked_scope_ended { std::uint32_t site; std::uint64_t began_at; bool is_outermost; };

// Sparks. A spark of no conjunction, 0, is a task that nobody joins.
struct spark_id { std::uint64_t key; std::uint32_t number; std::uint16_t creator; };
struct spark_created { spark_id spark; std::uint64_t conjunction; };
/// From now on, each conjunct of that site could be cut into so many equal pieces.
struct site_divided { std::uint32_t site; std::uint32_t pieces; };
/// The engine's last spark is a task with a site of its own.
struct spark_site_named { std::uint32_t site; };
/// With context 0, on the one that the engine runs.
struct spark_started { spark_id spark; std::uint32_t context; bool is_stolen; };
struct spark_taken_back { spark_id spark; };
struct sparks_counted { spark_totals totals; std::uint64_t remaining; };

// Conjunctions.
struct conjunction_began { std::uint64_t id; std::uint32_t site; };
/// Only where the conjuncts are the threads of a team.
struct conjunct_began { std::uint64_t id; };
struct conjunct_ended { std::uint64_t id; };
struct conjunction_ended { std::uint64_t id; };

// What a member of a team does.
struct work_share_began { work_share_kind kind; std::uint64_t iterations; std::uint64_t chunk_size; };
/// Since the last of these, or the loop's beginning. `before_last` is the time of all but the last.
struct chunks_run { std::uint64_t count; std::uint64_t iterations; std::uint64_t before_last; };

// Futures and gates.
struct future_created { std::uint64_t id; std::uint32_t site; };
struct future_set { std::uint64_t id; };
struct future_read { std::uint64_t id; };
struct future_awaited { std::uint64_t id; };
struct future_resumed { std::uint64_t id; };
struct future_ended { std::uint64_t id; };
struct gate_reached { std::uint64_t id; };
struct gate_passed { std::uint64_t id; };
struct gate_ended { std::uint64_t id; };

// MPI's messages, of which a collective is one. Each is of the context that last ran on the engine.
/// `users` is how many will be done with it, or 0 if that is unknown. The flags are `message_flag`s.
struct message_posted { std::uint64_t id; std::uint32_t users; std::uint8_t flags; };
struct message_done { std::uint64_t id; std::uint8_t flags; };
/// Format 2's collective of all ranks. It is posted now, and done by the next run.
struct meeting_reached { std::uint64_t number; };

// Locks. The engine's waits for locks are for the one that it last wanted.
struct lock_wanted { std::uint64_t id; };
struct lock_released { std::uint64_t id; std::uint32_t site; std::uint8_t is_shared; std::uint64_t held; };
struct holds_summed {
  std::uint64_t id; std::uint32_t site; std::uint8_t is_shared;
  std::uint64_t count; std::uint64_t held; std::uint64_t waits; std::uint64_t waited;
};

// clang-format on

} // namespace tscope::eventlog
