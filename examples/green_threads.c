/* A small runtime that has nothing to do with tscope's scheduler: green threads on a few OS
 * threads, which allocate from a heap with a stop-the-world copying collector. It is instrumented
 * through trace.h alone, and docs/instrument-your-runtime.md walks through it.
 *
 *   green-threads [ENGINES [ROUNDS]]
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include <tscope/trace.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <ucontext.h>

enum { max_engines = 16, green_count = 6, list_length = 60000, stack_size = 1 << 18 };
enum { heap_cells = 2 * 1024 * 1024, area_cells = 4096 };

typedef struct cell {
  long value;
  struct cell* next;
} cell;

typedef struct green {
  ucontext_t registers;
  struct engine* engine;
  struct green* next_in_queue;
  struct green* joiner;
  tscope_stop_reason why_stopped;
  struct green* awaited;
  bool has_finished;
  cell* list; /* its one root */
  long result;
  tscope_context trace;
  char stack[stack_size];
} green;

typedef struct engine {
  pthread_t thread;
  ucontext_t registers;
  cell* area; /* the part of the heap that it allocates from */
  cell* area_end;
  uint64_t unreported_bytes;
} engine;

/* One lock guards all of this, and `changed` tells of any change. */
static struct {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  green* queue;
  engine engines[max_engines];
  int engine_count;
  cell* heap;
  cell* other_heap;
  size_t heap_used;
  bool wants_gc;
  int stopped_for_gc;
  unsigned collections;
  uint64_t copied_bytes;
} runtime = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static green greens[green_count];
static long rounds = 40;

/* The collector. */

static void copy_live_cells(void) {
  cell* into = runtime.other_heap;
  for (green* each = greens; each != greens + green_count; ++each)
    for (cell** link = &each->list; *link != NULL; link = &into++->next) {
      *into = **link;
      *link = into;
    }
  runtime.heap_used = (size_t)(into - runtime.other_heap);
  into = runtime.heap;
  runtime.heap = runtime.other_heap;
  runtime.other_heap = into;
  for (int each = 0; each < runtime.engine_count; ++each)
    runtime.engines[each].area = runtime.engines[each].area_end = NULL;
}

/* Every engine comes here, and the last to arrive collects. */
static void take_part_in_gc(void) {
  TSCOPE_GC_BEGIN();
  if (++runtime.stopped_for_gc < runtime.engine_count) {
    TSCOPE_GC_PHASE(TSCOPE_GC_IDLE);
    for (unsigned before = runtime.collections; runtime.collections == before;)
      pthread_cond_wait(&runtime.changed, &runtime.lock);
  } else {
    TSCOPE_GC_PHASE(TSCOPE_GC_ALL_STOPPED);
    TSCOPE_GC_PHASE(TSCOPE_GC_WORK);
    copy_live_cells();
    const uint64_t live = runtime.heap_used * sizeof(cell);
    TSCOPE_GC_PHASE(TSCOPE_GC_DONE);
    TSCOPE_GC_STATS(0, 1, live, live);
    TSCOPE_HEAP_LIVE(live);
    TSCOPE_HEAP_SIZE(2 * sizeof(cell) * heap_cells);
    runtime.copied_bytes += live;
    runtime.wants_gc = false;
    runtime.stopped_for_gc = 0;
    ++runtime.collections;
    pthread_cond_broadcast(&runtime.changed);
  }
  TSCOPE_GC_END();
}

static bool take_area(engine* self) {
  if (!runtime.wants_gc && runtime.heap_used + area_cells > heap_cells) {
    TSCOPE_GC_PHASE(TSCOPE_GC_REQUEST_SEQUENTIAL);
    runtime.wants_gc = true;
    pthread_cond_broadcast(&runtime.changed);
  }
  if (runtime.wants_gc) return false;
  self->area = runtime.heap + runtime.heap_used;
  self->area_end = self->area + area_cells;
  runtime.heap_used += area_cells;
  return true;
}

/* What green threads call. */

static void stop(green* self, tscope_stop_reason why) {
  self->why_stopped = why;
  swapcontext(&self->registers, &self->engine->registers);
}

static void push(green* self, long value) {
  while (self->engine->area == self->engine->area_end) {
    pthread_mutex_lock(&runtime.lock);
    const bool has_area = take_area(self->engine);
    pthread_mutex_unlock(&runtime.lock);
    if (!has_area) stop(self, TSCOPE_STOP_HEAP_OVERFLOW);
  }
  cell* fresh = self->engine->area++;
  self->engine->unreported_bytes += sizeof(cell);
  *fresh = (cell){value, self->list};
  self->list = fresh;
}

static long join(green* self, green* other) {
  self->awaited = other;
  stop(self, TSCOPE_STOP_JOIN);
  return other->result;
}

/* The program: each thread builds and sums lists, and then adds the next thread's result. */
static void green_main(int index) {
  green* self = &greens[index];
  for (long round = 0; round < rounds; ++round) {
    TSCOPE_SCOPE_BEGIN("build a list");
    self->list = NULL;
    for (long value = 1; value <= list_length; ++value) push(self, value);
    TSCOPE_SCOPE_END();
    for (const cell* each = self->list; each != NULL; each = each->next)
      self->result += each->value;
    stop(self, TSCOPE_STOP_YIELD);
  }
  if (index + 1 < green_count) self->result += join(self, self + 1);
  stop(self, TSCOPE_STOP_FINISHED);
}

/* The scheduler. */

static void enqueue(green* ready) {
  TSCOPE_CONTEXT_RUNNABLE(ready->trace);
  green** end = &runtime.queue;
  while (*end != NULL) end = &(*end)->next_in_queue;
  ready->next_in_queue = NULL;
  *end = ready;
  pthread_cond_broadcast(&runtime.changed);
}

static void run(engine* self, green* next) {
  pthread_mutex_unlock(&runtime.lock);
  next->engine = self;
  TSCOPE_CONTEXT_RUN(next->trace);
  swapcontext(&self->registers, &next->registers);
  TSCOPE_CONTEXT_STOP(next->trace, next->why_stopped);
  TSCOPE_HEAP_ALLOCATED(self->unreported_bytes);
  self->unreported_bytes = 0;
  pthread_mutex_lock(&runtime.lock);

  if (next->why_stopped == TSCOPE_STOP_FINISHED) {
    next->has_finished = true;
    pthread_cond_broadcast(&runtime.changed);
    if (next->joiner == NULL) return;
    TSCOPE_CONTEXT_WAKE(next->joiner->trace);
    enqueue(next->joiner);
  } else if (next->why_stopped == TSCOPE_STOP_JOIN && !next->awaited->has_finished) {
    next->awaited->joiner = next;
  } else {
    enqueue(next);
  }
}

static void* engine_main(void* self) {
  pthread_mutex_lock(&runtime.lock);
  while (!greens[0].has_finished) {
    TSCOPE_ENGINE_SEARCH(TSCOPE_SEARCH_CONTEXT);
    green* next = runtime.queue;
    if (runtime.wants_gc) {
      take_part_in_gc();
    } else if (next != NULL) {
      runtime.queue = next->next_in_queue;
      run(self, next);
    } else {
      TSCOPE_ENGINE_SLEEP();
      pthread_cond_wait(&runtime.changed, &runtime.lock);
    }
  }
  pthread_mutex_unlock(&runtime.lock);
  return NULL;
}

static void spawn(int index) {
  green* fresh = &greens[index];
  getcontext(&fresh->registers);
  fresh->registers.uc_stack = (stack_t){.ss_sp = fresh->stack, .ss_size = sizeof fresh->stack};
  makecontext(&fresh->registers, (void (*)(void))green_main, 1, index);

  char label[32];
  (void)snprintf(label, sizeof label, "green thread %d", index);
  fresh->trace = TSCOPE_CONTEXT_CREATE();
  TSCOPE_CONTEXT_LABEL(fresh->trace, label);
  enqueue(fresh);
}

int main(int argc, char** argv) {
  static cell heaps[2][heap_cells];
  runtime.heap = heaps[0];
  runtime.other_heap = heaps[1];
  const long engines = argc > 1 ? strtol(argv[1], NULL, 10) : 2;
  if (argc > 2) rounds = strtol(argv[2], NULL, 10);
  if (engines < 1 || engines > max_engines || rounds < 1) {
    (void)fputs("usage: green-threads [ENGINES from 1 to 16 [ROUNDS]]\n", stderr);
    return 2;
  }
  runtime.engine_count = (int)engines;

  for (int index = 0; index < green_count; ++index) spawn(index);
  TSCOPE_MAIN_CALL();
  for (engine* each = runtime.engines + 1; each != runtime.engines + engines; ++each)
    if (pthread_create(&each->thread, NULL, engine_main, each) != 0) abort();
  engine_main(&runtime.engines[0]);
  for (engine* each = runtime.engines + 1; each != runtime.engines + engines; ++each)
    pthread_join(each->thread, NULL);

  printf("sum %ld\ncollections %u\ncopied %ju\nallocated %ju\n", greens[0].result,
         runtime.collections, (uintmax_t)runtime.copied_bytes,
         (uintmax_t)rounds * green_count * list_length * sizeof(cell));
  return 0;
}
