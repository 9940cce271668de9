/* Preloaded in front of the adapters, this adds a byte to the file $REGIONS for each parallel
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

#define COUNT(name, version)                                                                       \
  word name(word a, word b, word c, word d, word e, word f, word g, word h);                       \
  word name(word a, word b, word c, word d, word e, word f, word g, word h) {                      \
    const entry next = __extension__(entry) dlvsym(RTLD_NEXT, #name, version);                     \
    if (write(tally, ".", 1) != 1) abort();                                                        \
    return next(a, b, c, d, e, f, g, h);                                                           \
  }

/* NOLINTBEGIN(readability-identifier-naming) */
COUNT(GOMP_parallel, "GOMP_4.0")
COUNT(GOMP_parallel_start, "GOMP_1.0")
COUNT(GOMP_parallel_sections, "GOMP_4.0")
COUNT(GOMP_parallel_sections_start, "GOMP_1.0")
COUNT(GOMP_parallel_reductions, "GOMP_5.0")
COUNT(GOMP_parallel_loop_static, "GOMP_4.0")
COUNT(GOMP_parallel_loop_static_start, "GOMP_1.0")
COUNT(GOMP_parallel_loop_dynamic, "GOMP_4.0")
COUNT(GOMP_parallel_loop_dynamic_start, "GOMP_1.0")
COUNT(GOMP_parallel_loop_guided, "GOMP_4.0")
COUNT(GOMP_parallel_loop_guided_start, "GOMP_1.0")
COUNT(GOMP_parallel_loop_runtime, "GOMP_4.0")
COUNT(GOMP_parallel_loop_runtime_start, "GOMP_1.0")
COUNT(GOMP_parallel_loop_nonmonotonic_dynamic, "GOMP_4.5")
COUNT(GOMP_parallel_loop_nonmonotonic_guided, "GOMP_4.5")
COUNT(GOMP_parallel_loop_nonmonotonic_runtime, "GOMP_5.0")
COUNT(GOMP_parallel_loop_maybe_nonmonotonic_runtime, "GOMP_5.0")
/* NOLINTEND(readability-identifier-naming) */
