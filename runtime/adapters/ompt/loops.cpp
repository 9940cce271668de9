// Loops and sections on libomp. OMPT gives every loop's count, but before version 15 neither its
// schedule nor its chunks, so those come from the calls.
#include "adapters/ompt/loops.hpp"

#include "adapters/ompt/libomp.hpp"
#include "adapters/openmp/loops.hpp"

namespace tscope::adapters::ompt {
namespace {

/// Since OpenMP 5.2, a loop's kind is one of these.
constexpr int first_loop_by_schedule = 10;
constexpr int last_loop_by_schedule = 13;

/// libomp's `sched_type`. Ordered loops have others, and count as static.
void take_schedule(loop_shape& shape, const openmp_runtime& runtime, unsigned schedule) {
  constexpr unsigned without_modifiers = 0xffff;
  enum : std::uint8_t {
    dynamic_chunked = 35,
    guided_chunked = 36,
    from_runtime = 37,
    automatic = 38,
    guided_simd = 46,
    runtime_simd = 47,
  };
  switch (schedule & without_modifiers) {
  case dynamic_chunked: shape.kind = work_share_kind::dynamic_loop; break;
  case guided_chunked:
  case automatic:
  case guided_simd: shape.kind = work_share_kind::guided_loop; break;
  case from_runtime:
  case runtime_simd: shape.take_schedule_of(runtime); break;
  default: break;
  }
}

/// libomp also makes these calls itself, for code from GCC.
team_member* member_for_call(const openmp_runtime& runtime, const void* caller) {
  return runtime.library.has(caller) ? nullptr : member_of_outermost_team(runtime);
}

template <class Counter> using step_of = std::make_signed_t<Counter>;

template <class Counter> std::uint64_t widened(Counter value) {
  return static_cast<std::uint64_t>(static_cast<std::int64_t>(value));
}

template <class Counter, class Next>
void start_loop(Next& next, const void* caller, void* place, int thread, unsigned schedule,
                Counter first, Counter last, step_of<Counter> step, step_of<Counter> chunk_size) {
  const openmp_runtime& runtime = runtime_of(caller);
  next.in(runtime)(place, thread, schedule, first, last, step, chunk_size);
  team_member* self = member_for_call(runtime, caller);
  if (self == nullptr) return;
  loop_shape shape{.chunk_size = widened(std::max<step_of<Counter>>(chunk_size, 1)),
                   .step = widened(step)};
  if (step > 0 ? first <= last : first >= last)
    shape.iterations = shape.iterations_between(widened(first), widened(last)) + 1;
  take_schedule(shape, runtime, schedule);
  if (eventlog::has_chunks(shape.kind)) begin_loop(self, shape);
}

template <class Counter, class Next>
int next_chunk(Next& next, const void* caller, void* place, int thread, int* is_last,
               Counter* first, Counter* last, step_of<Counter>* step) {
  const openmp_runtime& runtime = runtime_of(caller);
  const int has_chunk = next.in(runtime)(place, thread, is_last, first, last, step);
  team_member* self = member_for_call(runtime, caller);
  if (self != nullptr && has_chunk != 0)
    begin_chunk(self, widened(*first), widened(*last) + self->loop_step);
  else
    end_chunks(self);
  return has_chunk;
}

} // namespace

void on_work(ompt_work_t kind, ompt_scope_endpoint_t endpoint, ompt_data_t* /*parallel*/,
             ompt_data_t* /*task*/, std::uint64_t count, const void* /*code*/) {
  const bool begins = endpoint == ompt_scope_begin;
  const int number = kind;
  const bool is_loop = kind == ompt_work_loop || kind == ompt_work_sections ||
                       (number >= first_loop_by_schedule && number <= last_loop_by_schedule);
  if (kind == ompt_work_single_executor)
    note_section(member_of_outermost_team(*libomp),
                 begins ? work_share_kind::single : work_share_kind::section_end);
  else if (is_loop && begins)
    begin_loop(member_of_outermost_team(*libomp), {.iterations = count});
}

void on_masked(ompt_scope_endpoint_t endpoint, ompt_data_t* /*parallel*/, ompt_data_t* /*task*/,
               const void* /*code*/) {
  note_section(member_of_outermost_team(*libomp), endpoint == ompt_scope_begin
                                                      ? work_share_kind::masked
                                                      : work_share_kind::section_end);
}

} // namespace tscope::adapters::ompt

using namespace tscope::adapters;
using namespace tscope::adapters::ompt;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_DISPATCH(suffix, Counter)                                                        \
  INTERPOSE_OPENMP_AS(dispatch_init_##suffix, __kmpc_dispatch_init_##suffix, "VERSION", void,      \
                      (void* place, int thread, unsigned schedule, Counter first, Counter last,    \
                       step_of<Counter> step, step_of<Counter> chunk_size)) {                      \
    start_loop(next_dispatch_init_##suffix, CALLER, place, thread, schedule, first, last, step,    \
               chunk_size);                                                                        \
  }                                                                                                \
  INTERPOSE_OPENMP_AS(dispatch_next_##suffix, __kmpc_dispatch_next_##suffix, "VERSION", int,       \
                      (void* place, int thread, int* is_last, Counter* first, Counter* last,       \
                       step_of<Counter>* step)) {                                                  \
    return next_chunk(next_dispatch_next_##suffix, CALLER, place, thread, is_last, first, last,    \
                      step);                                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)

INTERPOSE_DISPATCH(4, std::int32_t)
INTERPOSE_DISPATCH(4u, std::uint32_t)
INTERPOSE_DISPATCH(8, std::int64_t)
INTERPOSE_DISPATCH(8u, std::uint64_t)
