// The loops and sections of a team, whichever runtime has them.
#pragma once

#include "adapters/openmp/team_member.hpp"
#include "format/schema.hpp"

namespace tscope::adapters {

using eventlog::work_share_kind;

struct loop_shape {
  work_share_kind kind = work_share_kind::static_loop;
  std::uint64_t iterations = 0;
  std::uint64_t chunk_size = 0;
  /// From one iteration's counter to the next's, modulo 2^64.
  std::uint64_t step = 1;

  /// From `start` up to `end`, which is not one of them, in the direction of `step`.
  [[nodiscard]] std::uint64_t iterations_between(std::uint64_t start, std::uint64_t end) const {
    if (step == 1) return end - start;
    const bool is_down = static_cast<std::int64_t>(step) < 0;
    const std::uint64_t distance = is_down ? start - end : end - start;
    return distance != 0 && step != 0 ? (distance - 1) / (is_down ? -step : step) + 1 : 0;
  }

  /// For `schedule(runtime)`.
  void take_schedule_of(const openmp_runtime& runtime);
};

/// The calling thread's, if it is in a traced region that is inside no other. An inner one has a
/// single thread, unless the program asks for more.
inline team_member* member_of_outermost_team(const openmp_runtime& runtime) {
  team_member* self =
      runtime.is_libgomp || runtime.has_our_tool ? team_member::of_this_thread() : nullptr;
  if (self == nullptr) return nullptr;
  const task& current = self->current();
  const bool is_member = !current.is_explicit() && current.team() != nullptr &&
                         current.outer->team() == nullptr && !current.is_waiting;
  return is_member ? self : nullptr;
}

/// These four do nothing for null.
void begin_loop(team_member* self, const loop_shape& shape);
void note_section(team_member* self, work_share_kind kind);

inline void begin_chunk(team_member* self, std::uint64_t start, std::uint64_t end) {
  if (self == nullptr || self->loop_step == 0) return;
  const loop_shape shape{.step = self->loop_step};
  TSCOPE_SHARE_CHUNK(std::max<std::uint64_t>(shape.iterations_between(start, end), 1));
}

inline void end_chunks(team_member* self) {
  if (self != nullptr && std::exchange(self->loop_step, 0) != 0) TSCOPE_SHARE_CHUNK(0);
}

} // namespace tscope::adapters
