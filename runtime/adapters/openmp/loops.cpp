#include "adapters/openmp/loops.hpp"

namespace tscope::adapters {

void loop_shape::take_schedule_of(const openmp_runtime& runtime) {
  constexpr unsigned without_modifiers = 0xff;
  constexpr unsigned omp_sched_dynamic = 2;
  constexpr unsigned omp_sched_guided = 3;
  static constinit runtime_query<void(unsigned*, int*)> get_schedule("omp_get_schedule", "OMP_3.0");
  unsigned schedule = 0;
  int size = 0;
  get_schedule.in(runtime)(&schedule, &size);
  chunk_size = static_cast<std::uint64_t>(std::max(size, 0));
  switch (schedule & without_modifiers) {
  case omp_sched_dynamic: kind = work_share_kind::dynamic_loop; break;
  case omp_sched_guided: kind = work_share_kind::guided_loop; break;
  default: kind = work_share_kind::static_loop;
  }
}

/// A static loop is the same for all, so the owner speaks for the team.
void begin_loop(team_member* self, const loop_shape& shape) {
  if (self == nullptr) return;
  const bool has_chunks = eventlog::has_chunks(shape.kind);
  self->loop_step = has_chunks ? shape.step : 0;
  if (has_chunks || !self->current().is_worker())
    TSCOPE_SHARE_BEGIN(static_cast<tscope_share>(shape.kind), shape.iterations, shape.chunk_size);
}

void note_section(team_member* self, work_share_kind kind) {
  if (self != nullptr) TSCOPE_SHARE_BEGIN(static_cast<tscope_share>(kind), 0, 0);
}

} // namespace tscope::adapters
