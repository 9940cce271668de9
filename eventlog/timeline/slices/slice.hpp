// What a timeline draws: each engine's time as slices, with its scopes below them.
#pragma once

#include "model/dialect.hpp"

namespace tscope::eventlog::timeline {

/// An engine's state, where its waiting goes by the context that last ran on it.
enum class activity : std::uint8_t {
  working,
  gc,
  searching,
  tracer,
  runnable,
  for_lock,
  for_others,
  for_input_output,
  asleep,
  for_unknown,
  idle,
  absent
};

inline constexpr std::size_t activity_count = static_cast<std::size_t>(activity::absent) + 1;
inline constexpr std::array<std::string_view, activity_count> activity_keys{
    "working", "gc", "searching", "tracer",  "runnable", "lock",
    "others",  "io", "asleep",    "unknown", "idle",     "absent"};
using activity_times = std::array<std::uint64_t, activity_count>;

constexpr bool is_wait(activity doing) {
  return doing >= activity::for_lock && doing <= activity::for_unknown;
}

inline activity activity_after(stop_reason why) {
  if (why.is_preemption()) return activity::runnable;
  if (!why.is_wait()) return activity::idle;
  if (why.is_lock()) return activity::for_lock;
  if (why.is_for_outside_world()) return activity::for_input_output;
  if (why.status == stop_status::sleep) return activity::asleep;
  return why.status == stop_status::foreign_call && !why.mpi() ? activity::for_unknown
                                                               : activity::for_others;
}

/// Where and when a wait was ended, or a task was created.
struct cause {
  std::uint64_t time = 0;
  std::uint32_t context = 0;
  /// The site at which it had taken the lock, or 0.
  std::uint32_t hold = 0;
  std::uint16_t engine = no_engine;

  [[nodiscard]] bool is_known() const { return engine != no_engine; }
};

struct slice {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  cause by{};
  std::uint32_t context = 0;
  /// The log's id for the site of its wait, task or scope, or 0.
  std::uint32_t site = 0;
  std::uint16_t engine = 0;
  /// 0 for the engine's own line, and from 1 for scopes.
  std::uint8_t depth = 0;
  activity doing = activity::absent;
  /// Of a wait, or of the wait after which a run begins.
  stop_reason why{};
  /// Of a wait's cause, or without one, of its reason.
  evidence source = evidence::hook;
};

/// Deeper scopes are not drawn.
inline constexpr std::size_t most_scope_lines = 12;

enum class counter_kind : std::uint8_t { named, heap_size, heap_live, spark_pool };

struct reading {
  std::uint64_t time = 0;
  std::uint64_t value = 0;
  /// Its kind in the upper half, and for a named one its site in the lower.
  std::uint64_t counter = 0;
};

class slice_sink {
public:
  virtual ~slice_sink() = default;

  /// At once, and in time order.
  virtual void on_change(std::uint16_t /*engine*/, std::uint64_t /*time*/, activity /*next*/) {}
  /// Some time after its end. No slice is empty.
  virtual void on_slice(const slice& ended) = 0;
  virtual void on_reading(const reading& /*taken*/) {}
};

} // namespace tscope::eventlog::timeline
