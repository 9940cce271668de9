// What is inside the opaque handles of trace.h.
//
// A handle's `log` is the tag of the log that has its creation. Under any other value, later events
// for it are left out, or it is created again. That keeps a log valid across pauses, drops, forks,
// restarts, and handles that were never initialised. Its times keep cause before effect.
#pragma once

#include "trace/engine/engine_set.hpp"

#include <tscope/trace.h>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace tscope::trace {

/// The `log` of a handle whose creation was dropped, so that its later events count as lost.
constexpr std::uint32_t dropped_from(std::uint32_t log) {
  return ~log;
}

enum class context_phase : std::uint8_t { stopped, running, finished };

enum class context_history : std::uint8_t {
  touched, ///< by an engine other than its home, since it last ran; or it has a note
  fresh,   ///< only its home has logged anything of it, and it has yet to run
  settled, ///< only its home has, since it ran there
};

/// What a run has to know of a context, in one word.
struct alignas(8) context_place {
  std::uint32_t log = 0;
  std::uint16_t home = 0; ///< the engine that the log has it on
  context_phase phase = context_phase::stopped;
  context_history history = context_history::touched;
};

/// The order of the fields lets a run and a stop copy it in few moves.
struct [[gnu::may_alias]] context_state {
  static constexpr std::uint32_t seal_pattern = 0x7c0de5a1;

  std::uint32_t number = 0;
  std::uint32_t seal = 0;
  std::uint64_t time = 0;
  context_place place;
  std::uint32_t scope_depth = 0;
  std::uint16_t last_engine = 0; ///< where it last ran
  bool is_for_sparks : 1 = false;
  bool has_note : 1 = false; ///< see reminders.hpp
  bool is_thread = false;    ///< stands for a plain thread inside its scopes

  [[nodiscard]] bool is_numbered() const { return number != 0 && seal == (number ^ seal_pattern); }

  /// `number` and `seal` together.
  [[nodiscard]] std::uint64_t identity() const {
    std::uint64_t both = 0;
    std::memcpy(&both, this, sizeof both);
    return both;
  }

  void set_identity(std::uint64_t both) {
    std::memcpy(static_cast<void*>(this), &both, sizeof both);
  }

  /// All that follows `time`.
  void copy_state_from(const context_state& other) {
    std::memcpy(static_cast<void*>(&place), &other.place,
                sizeof *this - offsetof(context_state, place));
  }
};

/// Where a spark or conjunction was created, in one word.
struct alignas(8) origin {
  std::uint32_t log = 0;
  std::uint32_t engine = 0;

  bool operator==(const origin& other) const {
    return std::memcmp(this, &other, sizeof other) == 0;
  }
};

struct [[gnu::may_alias]] spark_state {
  origin from;
  std::uint64_t time;
  std::uint32_t number;
};

struct [[gnu::may_alias]] conjunction_state {
  /// In `latest_cause`: one of the `others` has ended a second conjunct, which it lacks.
  static constexpr std::uint64_t has_untimed_ends = std::uint64_t{1} << 63U;

  origin from;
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
