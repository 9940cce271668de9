// Where loops, sections and `single` begin, and the chunks that a thread takes. GCC makes no call
// for a static loop or for `master`.
#include "adapters/gomp/loops.hpp"

#include "adapters/openmp/gaps.hpp"

namespace tscope::adapters::gomp {
namespace {

/// Only the low byte of a bool's register is defined.
bool is_true(word value) {
  return static_cast<std::uint8_t>(value) != 0;
}

schedule schedule_in(word given) {
  constexpr word without_modifiers = 0xff;
  constexpr std::array known{schedule::runtime, schedule::fixed, schedule::dynamic,
                             schedule::guided};
  const word kind = given & without_modifiers;
  return kind < known.size() ? known[kind] : schedule::runtime;
}

void note_chunk(team_member* self, word has_chunk, word start, word end) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto value_at = [](word address) { return *reinterpret_cast<const word*>(address); };
  if (is_true(has_chunk) && start != 0)
    begin_chunk(self, value_at(start), value_at(end));
  else
    end_chunks(self);
}

void note_section_number(team_member* self, word number) {
  static_cast<unsigned>(number) != 0 ? begin_chunk(self, 0, 1) : end_chunks(self);
}

/// None takes more than ten.
using start_arguments = std::array<word, 10>;
using start_function =
    runtime_function<word(word, word, word, word, word, word, word, word, word, word)>;

word pass_on(start_function& next, const openmp_runtime& runtime, const start_arguments& all) {
  return std::apply(next.in(runtime), all);
}

/// For an unsigned counter, a flag for its direction comes first.
word start_loop(start_function& next, const void* caller, schedule by, bool is_unsigned,
                const start_arguments& all) {
  const openmp_runtime& runtime = start_work_share(caller);
  const word result = pass_on(next, runtime, all);
  team_member* self = member_of_outermost_team(runtime);
  if (self == nullptr) return result;
  const word* bounds = all.data() + (is_unsigned ? 1 : 0);
  begin_loop(self, is_unsigned
                       ? shape_of(runtime, by, bounds,
                                  is_true(all[0]) ? bounds[0] >= bounds[1] : bounds[0] <= bounds[1])
                       : shape_of_signed(runtime, by, bounds));
  if (self->loop_step == 0) return result;
  const word* chunk = bounds + (by == schedule::runtime ? 3 : 4) + (by == schedule::given ? 1 : 0);
  note_chunk(self, result, chunk[0], chunk[1]);
  return result;
}

word start_sections(start_function& next, const void* caller, const start_arguments& all) {
  const openmp_runtime& runtime = start_work_share(caller);
  const word result = pass_on(next, runtime, all);
  team_member* self = member_of_outermost_team(runtime);
  begin_loop(self, shape_of_sections(all[0]));
  note_section_number(self, result);
  return result;
}

word start_doacross(start_function& next, const void* caller, const start_arguments& all) {
  doacross_gap.report();
  return pass_on(next, start_work_share(caller), all);
}

word next_chunk(runtime_function<word(word, word)>& next, const void* caller, word start,
                word end) {
  const openmp_runtime& runtime = runtime_of(caller);
  const word result = next.in(runtime)(start, end);
  note_chunk(member_of_outermost_team(runtime), result, start, end);
  return result;
}

} // namespace

loop_shape shape_of(const openmp_runtime& runtime, schedule by, const word* bounds, bool is_empty) {
  loop_shape shape{.step = bounds[2]};
  if (!is_empty) shape.iterations = shape.iterations_between(bounds[0], bounds[1]);
  const word* chunk_size = bounds + 3;
  if (by == schedule::given) by = schedule_in(*chunk_size++);
  if (by == schedule::runtime) shape.take_schedule_of(runtime);
  if (by == schedule::dynamic) shape.kind = work_share_kind::dynamic_loop;
  if (by == schedule::guided) shape.kind = work_share_kind::guided_loop;
  if (by != schedule::runtime && by != schedule::ordered) shape.chunk_size = *chunk_size;
  return shape;
}

} // namespace tscope::adapters::gomp

using namespace tscope::adapters;
using namespace tscope::adapters::gomp;

#define INTERPOSE_START(name, version, start, ...)                                                 \
  INTERPOSE_OPENMP(                                                                                \
      name, version, word,                                                                         \
      (word a, word b, word c, word d, word e, word f, word g, word h, word i, word j)) {          \
    return start(next_##name, CALLER, __VA_OPT__(__VA_ARGS__, ){a, b, c, d, e, f, g, h, i, j});    \
  }

#define INTERPOSE_NEXT(name, version)                                                              \
  INTERPOSE_OPENMP(name, version, word, (word start, word end)) {                                  \
    return next_chunk(next_##name, CALLER, start, end);                                            \
  }

// A loop's counter is a long, or an unsigned long long.
#define INTERPOSE_LOOP(kind, version, ull_version, by)                                             \
  INTERPOSE_START(GOMP_loop_##kind, version, start_loop, schedule::by, false)                      \
  INTERPOSE_START(GOMP_loop_ull_##kind, ull_version, start_loop, schedule::by, true)

#define INTERPOSE_CHUNKS(kind, version, ull_version, by)                                           \
  INTERPOSE_LOOP(kind##_start, version, ull_version, by)                                           \
  INTERPOSE_NEXT(GOMP_loop_##kind##_next, version)                                                 \
  INTERPOSE_NEXT(GOMP_loop_ull_##kind##_next, ull_version)

#define INTERPOSE_DOACROSS(kind, version)                                                          \
  INTERPOSE_START(GOMP_loop_##kind, version, start_doacross)                                       \
  INTERPOSE_START(GOMP_loop_ull_##kind, version, start_doacross)

#define INTERPOSE_IN_ORDER(kind)                                                                   \
  INTERPOSE_LOOP(ordered_##kind##_start, "GOMP_1.0", "GOMP_2.0", ordered)                          \
  INTERPOSE_DOACROSS(doacross_##kind##_start, "GOMP_4.5")

INTERPOSE_LOOP(static_start, "GOMP_1.0", "GOMP_2.0", fixed)
INTERPOSE_CHUNKS(dynamic, "GOMP_1.0", "GOMP_2.0", dynamic)
INTERPOSE_CHUNKS(guided, "GOMP_1.0", "GOMP_2.0", guided)
INTERPOSE_CHUNKS(runtime, "GOMP_1.0", "GOMP_2.0", runtime)
INTERPOSE_CHUNKS(nonmonotonic_dynamic, "GOMP_4.5", "GOMP_4.5", dynamic)
INTERPOSE_CHUNKS(nonmonotonic_guided, "GOMP_4.5", "GOMP_4.5", guided)
INTERPOSE_CHUNKS(nonmonotonic_runtime, "GOMP_5.0", "GOMP_5.0", runtime)
INTERPOSE_CHUNKS(maybe_nonmonotonic_runtime, "GOMP_5.0", "GOMP_5.0", runtime)
INTERPOSE_LOOP(start, "GOMP_5.0", "GOMP_5.0", given)

INTERPOSE_IN_ORDER(static)
INTERPOSE_IN_ORDER(dynamic)
INTERPOSE_IN_ORDER(guided)
INTERPOSE_IN_ORDER(runtime)
INTERPOSE_LOOP(ordered_start, "GOMP_5.0", "GOMP_5.0", ordered)
INTERPOSE_DOACROSS(doacross_start, "GOMP_5.0")

INTERPOSE_START(GOMP_sections_start, "GOMP_1.0", start_sections)
INTERPOSE_START(GOMP_sections2_start, "GOMP_5.0", start_sections)

INTERPOSE_OPENMP(GOMP_sections_next, "GOMP_1.0", word, ()) {
  const openmp_runtime& runtime = runtime_of(CALLER);
  const word result = next_GOMP_sections_next.in(runtime)();
  note_section_number(member_of_outermost_team(runtime), result);
  return result;
}

// On libomp, OMPT reports it.
INTERPOSE_OPENMP(GOMP_single_start, "GOMP_1.0", word, ()) {
  const openmp_runtime& runtime = runtime_of(CALLER);
  const word result = next_GOMP_single_start.in(runtime)();
  if (is_true(result) && runtime.is_libgomp)
    note_section(member_of_outermost_team(runtime), work_share_kind::single);
  return result;
}
