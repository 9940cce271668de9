/* OpenMP's rarer constructs, for GCC and Clang: openmp-edges MODE. It prints a result to compare.
 *
 * Where a mode's work is a chain, that is made of `chain_step`s, which nothing can make shorter. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#include "waiter.h"

#include <omp.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

/* Clang warns of the conversions in the code that it makes of a loop itself. */
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wsign-conversion"

static void chain_step(void) {
  const long until = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) + 20000000;
  while (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) < until) {
  }
}

static int stage;

static void reach_stage(int reached) {
  __atomic_store_n(&stage, reached, __ATOMIC_SEQ_CST);
}

static void await_stage(int wanted) {
  while (__atomic_load_n(&stage, __ATOMIC_SEQ_CST) < wanted) sched_yield();
}

/* libomp's copies of libgomp's functions get these three wrong. */
static long counting_down(void) {
  const size_t count = 1000 * (size_t)(omp_get_max_threads() > 0);
  long sum = 0;
#pragma omp parallel for schedule(dynamic) reduction(+ : sum)
  for (size_t each = count; each > 0; --each) sum += (long)each;
  return sum;
}

static long scan(void) {
  static int sums[1000];
  int sum = 0;
#pragma omp parallel for reduction(inscan, + : sum)
  for (int each = 0; each < 1000; ++each) {
    sum += each;
#pragma omp scan inclusive(sum)
    sums[each] = sum;
  }
  return sums[999];
}

static long default_schedule(void) {
  omp_sched_t kind = omp_sched_auto;
  int chunk = 0;
  omp_get_schedule(&kind, &chunk);
  return (long)kind % 256;
}

static long exclusive(void) {
  long count = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
  for (int each = 0; each < 4; ++each) {
#pragma omp task depend(mutexinoutset : count) shared(count)
    {
      chain_step();
      ++count;
    }
  }
  return count;
}

static long exclusive_undeferred(void) {
  long left = 0;
  long right = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  for (int each = 0; each < 2000; ++each) {
    // Even untraced, libomp 14 now and then corrupts memory when such a task waits for another.
#pragma omp taskwait
#pragma omp task if (each % 2) depend(mutexinoutset : left, right) shared(left, right)
    {
      ++left;
      ++right;
    }
  }
  return left + right;
}

static long depend_objects(void) {
  long value = 0;
  omp_depend_t object;
#pragma omp depobj(object) depend(inout : value)
#pragma omp parallel num_threads(3)
#pragma omp single
  {
    for (int each = 0; each < 3; ++each) {
#pragma omp task depend(depobj : object) shared(value)
      {
        chain_step();
        ++value;
      }
    }
#pragma omp taskwait depend(in : value)
    chain_step();
  }
  return value;
}

static void* fulfil_after_a_step(void* event) {
  chain_step();
  omp_fulfill_event(*(omp_event_handle_t*)event);
  return NULL;
}

/* The event is fulfilled by its creator, by the task itself, and by a thread outside the team. */
static long detached(void) {
  long value = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    omp_event_handle_t late;
    omp_event_handle_t early;
    omp_event_handle_t foreign;
    pthread_t thread;
#pragma omp task detach(late) depend(out : value) shared(value)
    value = 1;
#pragma omp task detach(early) depend(inout : value) shared(value)
    {
      omp_fulfill_event(early);
      chain_step();
      ++value;
    }
    chain_step();
    omp_fulfill_event(late);
#pragma omp taskwait
#pragma omp taskgroup
    {
#pragma omp task detach(foreign) shared(value)
      ++value;
      pthread_create(&thread, NULL, fulfil_after_a_step, &foreign);
    }
    chain_step();
    pthread_join(thread, NULL);
  }
  return value;
}

static long final_tasks(void) {
  long count = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task final(1) shared(count)
  for (int each = 0; each < 4; ++each) {
#pragma omp task shared(count)
    {
      chain_step();
      count += omp_in_final();
    }
  }
  return count;
}

static long target_tasks(void) {
  long value = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    for (int each = 0; each < 3; ++each) {
#pragma omp target nowait depend(inout : value) map(tofrom : value) firstprivate(each)
      {
        chain_step();
        value += each;
      }
    }
#pragma omp target depend(in : value) map(tofrom : value)
    {
      chain_step();
      value *= 10;
    }
  }
  return value;
}

/* The last team takes the longest, whether the runtime runs them together or in turn. */
static long host_teams(void) {
  long sum = 0;
  chain_step();
#pragma omp teams num_teams(2) thread_limit(1) reduction(+ : sum) /* the league */
  {
    if (omp_get_team_num() == omp_get_num_teams() - 1) {
      chain_step();
#pragma omp parallel /* in a team */
      chain_step();
    }
    ++sum;
  }
  chain_step();
  return sum;
}

/* Apart, since Clang keeps a thread's number from one region to the next, which a pause spoils. */
__attribute__((noinline)) static long region_with_a_task(void) {
  long count = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp task shared(count)
  ++count;
  return count;
}

static long hard_pause(void) {
  long count = 0;
  for (int round = 0; round < 3; ++round) {
    count += region_with_a_task();
    count += 10L * omp_pause_resource_all(omp_pause_hard);
  }
  return count;
}

static long taskloops(void) {
  long sum = 0;
  long marks[3] = {0, 0, 0};
#pragma omp parallel num_threads(2)
#pragma omp single
  {
    const int factors[4] = {1, 2, 3, 4};
#pragma omp taskloop num_tasks(5) reduction(+ : sum) firstprivate(factors) /* five tasks */
    for (int each = 100; each > 0; each -= 3) sum += each * factors[each % 4];
#pragma omp taskloop grainsize(1) nogroup shared(marks)
    for (unsigned long long each = 0; each < 3; ++each) marks[each] = 1000;
#pragma omp taskwait
  }
  return sum + marks[0] + marks[1] + marks[2];
}

static long long_taskloop(void) {
  long sum = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskloop grainsize(1) reduction(+ : sum)
  for (int each = 0; each < 1000; ++each) sum += each;
  return sum;
}

static long task_reductions(void) {
  long sum = 0;
#pragma omp parallel num_threads(2) reduction(task, + : sum)
  {
#pragma omp task in_reduction(+ : sum)
    ++sum;
  }
#pragma omp parallel num_threads(2)
#pragma omp for reduction(task, + : sum)
  for (int each = 0; each < 4; ++each) {
#pragma omp task in_reduction(+ : sum)
    sum += 10;
  }
  return sum;
}

/* With OMP_CANCELLATION on, no task after the first runs. */
static long cancelled(void) {
  long count = 0;
#pragma omp parallel num_threads(2)
#pragma omp single
#pragma omp taskgroup
  {
#pragma omp task depend(out : count)
    {
      await_stage(1);
#pragma omp cancel taskgroup
    }
    for (int each = 0; each < 9; ++each) {
#pragma omp task depend(inout : count) shared(count)
      ++count;
    }
    reach_stage(1);
  }
  return count;
}

static struct waiter waiter;

static void ask_at_stage(int wanted) {
  await_stage(wanted);
  announce_wait(&waiter);
}

static void hold_at_stage(int reached) {
  reach_stage(reached);
  await_spinner(&waiter);
}

static long waits(void) {
  long value = 0;
#pragma omp parallel num_threads(2)
  {
    int copied = 0;
    const int is_first = omp_get_thread_num() == 0;
    if (!is_first) ask_at_stage(1);
#pragma omp critical /* unnamed */
    if (is_first) hold_at_stage(1);
#pragma omp barrier /* a barrier */
    if (!is_first) ask_at_stage(2);
#pragma omp critical(named)
    if (is_first) hold_at_stage(2);
#pragma omp for ordered schedule(static, 1)
    for (int each = 0; each < 2; ++each) {
#pragma omp ordered /* in order */
      value = 2 * value + each;
    }
#pragma omp single copyprivate(copied)
    copied = 7;
#pragma omp atomic
    value += copied;
  }
  return value;
}

static long doacross(void) {
  static long sums[100];
#pragma omp parallel for ordered(1) num_threads(2)
  for (int each = 1; each < 100; ++each) {
#pragma omp ordered depend(sink : each - 1)
    sums[each] = sums[each - 1] + each;
#pragma omp ordered depend(source)
  }
  return sums[99];
}

/* Optimised, this call is a jump. */
static long sleep_at_the_end(void) {
  static const struct timespec moment = {0, 1000};
#pragma omp parallel num_threads(2)
  nanosleep(&moment, NULL);
  return 0;
}

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    long (*run)(void);
  } modes[] = {{"counting-down", counting_down},
               {"scan", scan},
               {"default-schedule", default_schedule},
               {"exclusive", exclusive},
               {"exclusive-undeferred", exclusive_undeferred},
               {"depend-objects", depend_objects},
               {"detached", detached},
               {"final", final_tasks},
               {"target", target_tasks},
               {"teams", host_teams},
               {"hard-pause", hard_pause},
               {"taskloops", taskloops},
               {"long-taskloop", long_taskloop},
               {"task-reductions", task_reductions},
               {"cancelled", cancelled},
               {"waits", waits},
               {"doacross", doacross},
               {"sleep", sleep_at_the_end}};
  for (size_t index = 0; count == 2 && index < sizeof modes / sizeof *modes; ++index)
    if (strcmp(arguments[1], modes[index].name) == 0)
      return printf("%ld\n", modes[index].run()) < 0;
  return 2;
}
