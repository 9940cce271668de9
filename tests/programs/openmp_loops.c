// openmp_loops NAME [brief]: loops and sections whose iterations are known. It prints a sum over
// them. A brief run has a tenth of the work.
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <stdio.h>
#include <string.h>
#include <time.h>

static double own_cpu_time(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

static double scale;

static void burn(double milliseconds) {
  for (const double until = own_cpu_time() + scale * milliseconds; own_cpu_time() < until;)
    for (int step = 0; step < 20000; ++step) __asm__ volatile("");
}

static long sum;
// So that the compiler cannot count the iterations.
static volatile int hundred = 100;

static void add(long value) {
#pragma omp atomic
  sum += value;
}

/// Each loop has another number of iterations.
static void schedules(void) {
  const unsigned long long huge = 1ULL << 63U;
  const unsigned long long count = (unsigned long long)hundred;
#pragma omp parallel for schedule(dynamic, 7)
  for (int each = 0; each < 101; ++each) add(each);
#pragma omp parallel
  {
#pragma omp for schedule(dynamic)
    for (long each = 3L * hundred + 6; each > 0; each -= 3) add(each);
#pragma omp for schedule(guided) nowait
    for (int each = -3; each < hundred; ++each) add(each);
#pragma omp for schedule(runtime)
    for (unsigned long long each = huge; each < huge + 2 * count + 7; each += 2)
      add((long)(each - huge));
#pragma omp for schedule(monotonic : dynamic, 4)
    for (unsigned long long each = huge + count + 5; each > huge; --each) add((long)(each - huge));
#pragma omp for schedule(dynamic)
    for (int each = hundred; each < 0; ++each) add(each);
#pragma omp for schedule(dynamic)
    for (int each = 0; each < 1000 * hundred; ++each) add(1);
  }
}

static void few_chunks(void) {
#pragma omp parallel for schedule(dynamic)
  for (int each = 0; each < 3; ++each) burn(250);
}

static void two_iterations(void) {
#pragma omp parallel for
  for (int each = 0; each < 2; ++each) burn(150);
}

static void skewed(void) {
#pragma omp parallel for schedule(static)
  for (int each = 0; each < 300; ++each)
    if (each < 150) burn(2);
}

static void single(void) {
#pragma omp parallel
  {
#pragma omp single
    burn(150);
#pragma omp for
    for (int each = 0; each < 600; ++each) burn(0.25);
  }
}

static void sections(void) {
#pragma omp parallel sections
  {
#pragma omp section
    burn(150);
#pragma omp section
    burn(150);
  }
}

static void critical(void) {
#pragma omp parallel for
  for (int each = 0; each < 150; ++each) {
    burn(0.2);
#pragma omp critical
    burn(1.8);
  }
}

static void own_size(void) {
#pragma omp parallel for num_threads(1)
  for (int each = 0; each < 100; ++each) burn(1);
}

static void short_regions(void) {
  for (int round = 0; round < 20000; ++round) {
#pragma omp parallel for schedule(dynamic)
    for (int each = 0; each < 4; ++each) add(each);
  }
}

int main(int count, char** arguments) {
  static const struct {
    const char* name;
    void (*run)(void);
  } programs[] = {
      {"schedules", schedules}, {"few-chunks", few_chunks}, {"two-iterations", two_iterations},
      {"skewed", skewed},       {"single", single},         {"sections", sections},
      {"critical", critical},   {"own-size", own_size},     {"short-regions", short_regions}};
  scale = count > 2 ? 0.1 : 1;
  for (size_t index = 0; count > 1 && index < sizeof programs / sizeof *programs; ++index)
    if (strcmp(programs[index].name, arguments[1]) == 0) programs[index].run();
  printf("%ld\n", sum);
  return 0;
}
