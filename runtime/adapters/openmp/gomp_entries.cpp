// GCC gives the call that starts a region or a task the line of whatever code comes before it. The
// function that it passes has the pragma's line, but OMPT does not report that function.
//
// This is a library of its own, preloaded only with libomp. Otherwise a plugin's private libgomp
// would be hidden by these, and out of their reach.
#include "next_function.hpp"
#include "outlined_code.hpp"

namespace {

/// Every argument is an integer or a pointer, and takes one register or stack slot.
using word = unsigned long;

} // namespace

#define NOTE_AND_PASS_ON(name, parameters, ...)                                                    \
  INTERPOSE(word, name, parameters) {                                                              \
    tscope_outlined_code = code;                                                                   \
    return next_##name.get()(__VA_ARGS__);                                                         \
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
