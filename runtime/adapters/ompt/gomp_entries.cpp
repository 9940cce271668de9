// libgomp's functions under libomp's own version, for code from GCC that was linked with libomp.
// They only note the construct's function, which OMPT does not report.
#include "adapters/openmp/openmp_runtime.hpp"
#include "adapters/openmp/passed_call.hpp"

namespace {

/// Every argument is an integer or a pointer, and takes one register or stack slot.
using word = unsigned long;

} // namespace

#define NOTE_AND_PASS_ON(name, parameters, ...)                                                    \
  INTERPOSE_OPENMP_AS(llvm_##name, name, "VERSION", word, parameters) {                            \
    tscope::adapters::latest_passed_call = {CALLER, code};                                         \
    return next_llvm_##name.in(tscope::adapters::runtime_of(code))(__VA_ARGS__);                   \
  }

#define WITH_4(name) NOTE_AND_PASS_ON(name, (void* code, word a, word b, word c), code, a, b, c)
#define WITH_7(name)                                                                               \
  NOTE_AND_PASS_ON(name, (void* code, word a, word b, word c, word d, word e, word f), code, a, b, \
                   c, d, e, f)
#define WITH_8(name)                                                                               \
  NOTE_AND_PASS_ON(name, (void* code, word a, word b, word c, word d, word e, word f, word g),     \
                   code, a, b, c, d, e, f, g)

WITH_4(GOMP_parallel)
WITH_4(GOMP_parallel_reductions)
WITH_7(GOMP_parallel_loop_runtime)
WITH_7(GOMP_parallel_loop_nonmonotonic_runtime)
WITH_7(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
WITH_8(GOMP_parallel_loop_static)
WITH_8(GOMP_parallel_loop_dynamic)
WITH_8(GOMP_parallel_loop_guided)
WITH_8(GOMP_parallel_loop_nonmonotonic_dynamic)
WITH_8(GOMP_parallel_loop_nonmonotonic_guided)
NOTE_AND_PASS_ON(GOMP_parallel_sections, (void* code, word a, word b, word c, word d), code, a, b,
                 c, d)
NOTE_AND_PASS_ON(GOMP_task,
                 (void* code, word a, word b, word c, word d, word e, word f, word g, word h,
                  word i),
                 code, a, b, c, d, e, f, g, h, i)

#define TASK_LOOP(name)                                                                            \
  NOTE_AND_PASS_ON(name,                                                                           \
                   (void* code, word a, word b, word c, word d, word e, word f, word g, word h,    \
                    word i, word j),                                                               \
                   code, a, b, c, d, e, f, g, h, i, j)

TASK_LOOP(GOMP_taskloop)
TASK_LOOP(GOMP_taskloop_ull)
