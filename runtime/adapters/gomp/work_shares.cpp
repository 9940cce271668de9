// Barriers, and the loops and sections that end with one or run in order.
#include "adapters/gomp/loops.hpp"

#include <utility>

namespace tscope::adapters::gomp {
namespace {

/// Whether the thread has had its turn in this chunk of an ordered loop. If not, it waits for that
/// before it gets the next.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_had_turn = false;

/// Null unless the thread is at a barrier of a team that we know. An explicit task has none, but
/// for the body of a target region, whose barriers are nobody else's.
team_member* member_of_team(const openmp_runtime& runtime, const void* caller) {
  team_member* self = tracer_of_call(runtime, caller);
  if (self == nullptr) return nullptr;
  const task& current = self->current();
  const bool is_member = !current.is_explicit() && !current.is_waiting &&
                         current.team() != nullptr && current.team()->runtime == &runtime;
  return is_member ? self : nullptr;
}

template <class... Arguments>
word wait_at_barrier(runtime_function<word(Arguments...)>& next, const void* caller,
                     Arguments... arguments) {
  const openmp_runtime& runtime = runtime_of_jump(caller);
  team_member* self = member_of_team(runtime, caller);
  if (self == nullptr) return next.in(runtime)(arguments...);
  task& implicit = self->current();
  implicit.arrive_at_barrier();
  self->begin_wait(TSCOPE_STOP_BARRIER, site_of(caller, implicit));
  const word result = next.in(runtime)(arguments...);
  self->end_wait();
  implicit.pass_barrier();
  return result;
}

template <class... Arguments>
word wait_for_turn(runtime_function<word(Arguments...)>& next, const void* caller, bool may_wait,
                   Arguments... arguments) {
  const openmp_runtime& runtime = runtime_of(caller);
  static constinit runtime_query<int()> team_size("omp_get_num_threads", "OMP_1.0");
  if (tracer_of_call(runtime, caller) == nullptr || !may_wait || team_size.in(runtime)() == 1)
    return next.in(runtime)(arguments...);
  tscope_context blocked = TSCOPE_THREAD_BLOCK_AT(TSCOPE_STOP_LOCK, site_of_call(caller));
  const word result = next.in(runtime)(arguments...);
  TSCOPE_THREAD_UNBLOCK(blocked);
  return result;
}

} // namespace

openmp_runtime& start_work_share(const void* caller) {
  has_had_turn = false;
  openmp_runtime& runtime = runtime_of(caller);
  if (!runtime.is_libgomp) latest_passed_call = {caller};
  return runtime;
}

} // namespace tscope::adapters::gomp

using namespace tscope::adapters;
using namespace tscope::adapters::gomp;

// Every result is passed on as a word, which serves a bool, a pointer, and none.
#define INTERPOSE_BARRIER(name, version)                                                           \
  INTERPOSE_OPENMP(name, version, word, ()) {                                                      \
    return wait_at_barrier(next_##name, CALLER);                                                   \
  }

INTERPOSE_BARRIER(GOMP_barrier, "GOMP_1.0")
INTERPOSE_BARRIER(GOMP_barrier_cancel, "GOMP_4.0")
INTERPOSE_BARRIER(GOMP_loop_end, "GOMP_1.0")
INTERPOSE_BARRIER(GOMP_loop_end_cancel, "GOMP_4.0")
INTERPOSE_BARRIER(GOMP_sections_end, "GOMP_1.0")
INTERPOSE_BARRIER(GOMP_sections_end_cancel, "GOMP_4.0")

#define INTERPOSE_END_NOWAIT(name)                                                                 \
  INTERPOSE_OPENMP(name, "GOMP_1.0", void, ()) {                                                   \
    next_##name.in(runtime_of_jump(CALLER))();                                                     \
  }

INTERPOSE_END_NOWAIT(GOMP_loop_end_nowait)
INTERPOSE_END_NOWAIT(GOMP_sections_end_nowait)

INTERPOSE_OPENMP(GOMP_workshare_task_reduction_unregister, "GOMP_5.0", word, (word is_cancelled)) {
  return wait_at_barrier(next_GOMP_workshare_task_reduction_unregister, CALLER, is_cancelled);
}

// `single copyprivate`. Each thread but the first waits in here for that one's data.
INTERPOSE_OPENMP(GOMP_single_copy_start, "GOMP_1.0", void*, ()) {
  const openmp_runtime& runtime = runtime_of(CALLER);
  team_member* self = member_of_team(runtime, CALLER);
  if (self == nullptr) return next_GOMP_single_copy_start.in(runtime)();
  task& implicit = self->current();
  self->begin_wait(TSCOPE_STOP_BARRIER, site_of(CALLER, implicit));
  void* data = next_GOMP_single_copy_start.in(runtime)();
  self->end_wait();
  if (data != nullptr)
    implicit.pass_barrier();
  else
    note_section(member_of_outermost_team(runtime), work_share_kind::single);
  return data;
}

INTERPOSE_OPENMP(GOMP_single_copy_end, "GOMP_1.0", word, (void* data)) {
  return wait_at_barrier(next_GOMP_single_copy_end, CALLER, data);
}

INTERPOSE_OPENMP(GOMP_ordered_start, "GOMP_1.0", word, ()) {
  const word result = wait_for_turn(next_GOMP_ordered_start, CALLER, !has_had_turn);
  has_had_turn = true;
  return result;
}

#define INTERPOSE_ORDERED_NEXT(name, version)                                                      \
  INTERPOSE_OPENMP(name, version, word, (void* start, void* end)) {                                \
    return wait_for_turn(next_##name, CALLER, !std::exchange(has_had_turn, false), start, end);    \
  }

#define INTERPOSE_SCHEDULE(schedule)                                                               \
  INTERPOSE_ORDERED_NEXT(GOMP_loop_ordered_##schedule##_next, "GOMP_1.0")                          \
  INTERPOSE_ORDERED_NEXT(GOMP_loop_ull_ordered_##schedule##_next, "GOMP_2.0")

INTERPOSE_SCHEDULE(static)
INTERPOSE_SCHEDULE(dynamic)
INTERPOSE_SCHEDULE(guided)
INTERPOSE_SCHEDULE(runtime)
