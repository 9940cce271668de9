// What is inside the opaque handles of trace.h.
//
// A handle's `log` is the tag of the log that has its creation. Under any other value, later events
// for it are left out, or it is created again. That keeps a log valid across pauses, drops, forks,
// restarts, and handles that were never initialised. Its times keep cause before effect.
#pragma once

#include "trace/engine/engine_set.hpp"

#include <tscope/trace.h>

#include <cstdint>

namespace tscope::trace {

/// The `log` of a handle whose creation was dropped, so that its later events count as lost.
constexpr std::uint32_t dropped_from(std::uint32_t log) {
  return ~log;
}

enum class context_phase : std::uint8_t { stopped, running, finished };

struct [[gnu::may_alias]] context_state {
  static constexpr std::uint32_t seal_pattern = 0x7c0de5a1;

  std::uint32_t number = 0;
  std::uint32_t seal = 0;
  std::uint32_t log = 0;
  std::uint16_t home = 0;        ///< the engine that the log has it on
  std::uint16_t last_engine = 0; ///< where it last stopped
  std::uint64_t time = 0;
  std::uint32_t scope_depth = 0;
  context_phase phase = context_phase::stopped;
  bool is_for_sparks = false;
  bool is_thread = false;   ///< stands for a plain thread inside its scopes
  std::uint8_t padding = 0; ///< makes a copy two whole moves that do not overlap

  [[nodiscard]] bool is_numbered() const { return number != 0 && seal == (number ^ seal_pattern); }
};

struct [[gnu::may_alias]] spark_state {
  std::uint32_t log;
  std::uint32_t number;
  std::uint64_t time;
  std::uint16_t creator;
};

struct [[gnu::may_alias]] conjunction_state {
  std::uint32_t log;
  std::uint16_t creator;
  /// One of the `others` has ended a second conjunct, which `latest_cause` lacks. Accessed
  /// atomically.
  bool has_untimed_ends;
  std::uint64_t id;
  /// The time of its beginning, and of each other engine's first end. Accessed atomically. A thread
  /// of a team has only that one, and the join then need not read that engine's own cache line.
  std::uint64_t latest_cause;
  engine_set others; ///< on which a conjunct has ended
};

struct [[gnu::may_alias]] future_state {
  std::uint32_t log;
  std::uint64_t id;
  std::uint64_t created_at;
  std::uint64_t set_at; ///< apart, since a waiter reads `created_at` while the setter writes this
};

struct [[gnu::may_alias]] gate_state {
  std::uint64_t id; ///< 0 until the first arrival; accessed atomically
  engine_set users;
};

template <class State, class Handle> State* state_in(Handle* handle) {
  static_assert(sizeof(State) <= sizeof(Handle) && alignof(State) <= alignof(Handle));
  return reinterpret_cast<State*>(handle);
}

} // namespace tscope::trace
