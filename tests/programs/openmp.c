/* An OpenMP program that knows nothing of tscope: openmp MODE. It prints a result to compare. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "waiter.h"

#include <omp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

static void spin(long microseconds) {
  const long until = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) + 1000 * microseconds;
  while (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) < until) {
  }
}

static struct waiter waiter;

/* With untied tasks in this recursion, libomp hangs in about one run of 600, also untraced. */
#ifdef __clang__
#define UNTIED
#else
#define UNTIED untied
#endif

static long fib(int n) {
  long left = 0;
  long right = 0;
  if (n < 2) return n;
#pragma omp task shared(left) /* the first task */
  left = fib(n - 1);
#pragma omp task shared(right) UNTIED
  right = fib(n - 2);
#pragma omp taskwait
  return left + right;
}

static long tasks(void) {
  long result = 0;
#pragma omp parallel /* the region of tasks */
#pragma omp single
  result = fib(12);
  return result;
}

static long dependences(void) {
  long value = 1;
  long copies[2] = {0, 0};
#pragma omp parallel
#pragma omp single nowait
#pragma omp taskgroup
  for (int round = 0; round < 10; ++round) {
#pragma omp task depend(inout : value) shared(value)
    value *= 2;
    for (int side = 0; side < 2; ++side) {
#pragma omp task depend(in : value) shared(value, copies)
      copies[side] += value;
    }
#pragma omp task if (0) depend(inout : value) shared(value)
    ++value;
  }
  return value + copies[0] + copies[1];
}

static long chain(void) {
  long value = 0;
#pragma omp parallel
#pragma omp single
  for (int round = 0; round < 10; ++round) {
#pragma omp task depend(inout : value) shared(value) /* a link */
    {
      spin(5000);
      ++value;
    }
  }
  return value;
}

static long loops(void) {
  long sum = 0;
  omp_set_max_active_levels(2);
#pragma omp parallel reduction(+ : sum)
  {
#pragma omp for schedule(static)
    for (int each = 0; each < 100; ++each) sum += each;
#pragma omp for schedule(dynamic, 3)
    for (int each = 0; each < 100; ++each) sum += each;
#pragma omp barrier
#pragma omp parallel num_threads(2) reduction(+ : sum)
    ++sum;
/* Clang warns of the conversions in the code that it makes of a taskloop itself. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"
#pragma omp single
#pragma omp taskloop num_tasks(7)
    for (int each = 0; each < 70; ++each) spin(1);
#pragma GCC diagnostic pop
  }
  return sum;
}

static long serial_between(void) {
  for (int round = 0; round < 3; ++round) {
#pragma omp parallel
    spin(1000);
    spin(20000);
  }
  return 0;
}

static long locks(void) {
  omp_lock_t lock;
  omp_nest_lock_t nested;
  long failed_tests = 0;
  omp_init_lock(&lock);
  omp_init_nest_lock(&nested);
  for (int each = 0; each < 100000; ++each) {
    omp_set_lock(&lock);
    omp_set_nest_lock(&nested);
    omp_set_nest_lock(&nested);
    omp_unset_nest_lock(&nested);
    omp_unset_nest_lock(&nested);
    omp_unset_lock(&lock);
  }
#pragma omp parallel num_threads(2)
  {
    if (omp_get_thread_num() == 0) omp_set_lock(&lock);
#pragma omp barrier
    if (omp_get_thread_num() == 1) failed_tests += !omp_test_lock(&lock);
#pragma omp barrier
    if (omp_get_thread_num() == 0) {
      await_spinner(&waiter);
    } else {
      announce_wait(&waiter);
      omp_set_lock(&lock); /* contended */
    }
    omp_unset_lock(&lock);
  }
  return failed_tests;
}

static long cells[64];

/* GCC gives the calls that it makes of these the lines of other code. */
static void add_to_cells(int rounds) {
  if (rounds < 1) return;
#pragma omp parallel for schedule(dynamic) /* construct */
  for (int each = 0; each < 64; ++each) cells[each] += rounds;
#pragma omp parallel for schedule(runtime) /* construct */
  for (int each = 0; each < 64; ++each) cells[each] += rounds;
#pragma omp parallel sections /* construct */
  {
#pragma omp section
    cells[0] += rounds;
#pragma omp section
    cells[1] += rounds;
  }
#pragma omp parallel for schedule(guided, 2) /* construct */
  for (int each = 0; each < 64; ++each) cells[each] += rounds;
#pragma omp parallel /* construct */
#pragma omp single
  for (int each = 0; each < 2; ++each) {
#pragma omp task priority(1) depend(inout : cells) /* construct */
    cells[each] += rounds;
  }
}

static long constructs(void) {
  add_to_cells(omp_get_max_threads());
  return cells[0] + cells[63];
}

/* Holds are timed only once a thread has waited. So the second thread asks for the lock while the
 * first has it. */
static int is_held;

static void ask_in_turn(int round) {
  if (round != 0 || omp_get_thread_num() == 0) return;
  while (!__atomic_load_n(&is_held, __ATOMIC_SEQ_CST)) sched_yield();
  announce_wait(&waiter);
}

static void hold(void) {
  if (!__atomic_exchange_n(&is_held, 1, __ATOMIC_SEQ_CST)) await_spinner(&waiter);
  spin(5000);
}

static long held_critical(void) {
#pragma omp parallel num_threads(2)
  for (int round = 0; round < 3; ++round) {
    ask_in_turn(round);
#pragma omp critical /* held: critical */
    hold();
#pragma omp barrier
  }
  return 0;
}

static long held_named(void) {
#pragma omp parallel num_threads(2)
  for (int round = 0; round < 3; ++round) {
    ask_in_turn(round);
#pragma omp critical(name) /* held: named */
    hold();
#pragma omp barrier
  }
  return 0;
}

static long held_lock(void) {
  omp_lock_t lock;
  omp_init_lock(&lock);
#pragma omp parallel num_threads(2)
  for (int round = 0; round < 3; ++round) {
    ask_in_turn(round);
    omp_set_lock(&lock); /* held: lock */
    hold();
    omp_unset_lock(&lock);
#pragma omp barrier
  }
  return 0;
}

static long killed(void) {
  tasks();
  return raise(SIGKILL);
}

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    long (*run)(void);
  } modes[] = {
      {"tasks", tasks},           {"dependences", dependences}, {"chain", chain},
      {"loops", loops},           {"serial", serial_between},   {"locks", locks},
      {"killed", killed},         {"constructs", constructs},   {"held-critical", held_critical},
      {"held-named", held_named}, {"held-lock", held_lock}};
  for (size_t index = 0; count == 2 && index < sizeof modes / sizeof *modes; ++index)
    if (strcmp(arguments[1], modes[index].name) == 0)
      return printf("%ld\n", modes[index].run()) < 0;
  return 2;
}
