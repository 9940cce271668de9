/* Preloaded into an untraced program, this adds a byte to the file $REGIONS for each parallel
 * region. It shares no code with the adapters, which it is there to judge. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

typedef unsigned long word;
typedef word (*entry)(word, word, word, word, word, word, word, word);

static int tally = -1;

__attribute__((constructor)) static void open_tally(void) {
  const char* path = getenv("REGIONS");
  if (path != NULL) tally = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

#define COUNT(name)                                                                                \
  word name(word a, word b, word c, word d, word e, word f, word g, word h);                       \
  word name(word a, word b, word c, word d, word e, word f, word g, word h) {                      \
    const entry next = __extension__(entry) dlsym(RTLD_NEXT, #name);                               \
    if (write(tally, ".", 1) != 1) abort();                                                        \
    return next(a, b, c, d, e, f, g, h);                                                           \
  }

/* NOLINTBEGIN(readability-identifier-naming) */
COUNT(GOMP_parallel)
COUNT(GOMP_parallel_start)
COUNT(GOMP_parallel_sections)
COUNT(GOMP_parallel_sections_start)
COUNT(GOMP_parallel_reductions)
COUNT(GOMP_parallel_loop_static)
COUNT(GOMP_parallel_loop_static_start)
COUNT(GOMP_parallel_loop_dynamic)
COUNT(GOMP_parallel_loop_dynamic_start)
COUNT(GOMP_parallel_loop_guided)
COUNT(GOMP_parallel_loop_guided_start)
COUNT(GOMP_parallel_loop_runtime)
COUNT(GOMP_parallel_loop_runtime_start)
COUNT(GOMP_parallel_loop_nonmonotonic_dynamic)
COUNT(GOMP_parallel_loop_nonmonotonic_guided)
COUNT(GOMP_parallel_loop_nonmonotonic_runtime)
COUNT(GOMP_parallel_loop_maybe_nonmonotonic_runtime)
/* NOLINTEND(readability-identifier-naming) */
