/* A library that uses OpenMP. Two copies, each with a libgomp of its own, stand for Python's
 * wheels. Built with -DHOST, it is the program that loads them, and has no OpenMP itself. */
#ifndef HOST

#include <omp.h>

long count_threads(int wanted);
void add_up(long* sum);
void end_with_barrier(omp_nest_lock_t* lock);
void end_with_lock(omp_nest_lock_t* lock);
int test_lock(omp_nest_lock_t* lock);
int call_in_region(void (*function)(omp_nest_lock_t*), int (*test)(omp_nest_lock_t*));

static long threads_at_load;

/* The loader's lock is held meanwhile. */
__attribute__((constructor)) static void count_at_load(void) {
#ifndef IDLE_AT_LOAD
#pragma omp parallel num_threads(2)
#pragma omp critical
  ++threads_at_load;
#endif
}

/* On the wrong runtime, the team would be of another size, and its threads would all be number 0.
 */
long count_threads(int wanted) {
  long numbers = 0;
  omp_set_num_threads(wanted);
#pragma omp parallel
  {
#pragma omp task shared(numbers)
#pragma omp atomic
    numbers += 100L * omp_get_num_threads();
#pragma omp atomic
    numbers += omp_get_thread_num();
#pragma omp barrier
  }
  return numbers + 10000 * threads_at_load;
}

/* The call that ends this loop is a jump, which returns to the host. */
void add_up(long* sum) {
#pragma omp for schedule(dynamic)
  for (int each = 0; each < 10; ++each) *sum += each;
}

void end_with_barrier(omp_nest_lock_t* lock) {
  (void)lock;
#pragma omp barrier
}

void end_with_lock(omp_nest_lock_t* lock) {
  omp_set_nest_lock(lock);
}

int test_lock(omp_nest_lock_t* lock) {
  return omp_test_nest_lock(lock);
}

/* Another library's barrier is not for this team, and its lock has an owner that only it knows. */
int call_in_region(void (*function)(omp_nest_lock_t*), int (*test)(omp_nest_lock_t*)) {
  int result = 1;
  omp_nest_lock_t lock;
  omp_init_nest_lock(&lock);
#pragma omp parallel num_threads(2)
#pragma omp master
  {
    function(&lock);
    result += test(&lock);
  }
  return result;
}

#else

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

static void do_nothing(void* lock) {
  (void)lock;
}

/* The first library calls the second, from a place that it has used before that was loaded. */
static int call_across(const char* first, const char* second) {
  void* outer = dlopen(first, RTLD_LAZY);
  int (*call)(void (*)(void*), void*) =
      (int (*)(void (*)(void*), void*))dlsym(outer, "call_in_region");
  printf("%d ", call(do_nothing, dlsym(outer, "test_lock")));
  void* inner = dlopen(second, RTLD_LAZY);
  void* test = dlsym(inner, "test_lock");
  for (int each = 0; each < 2; ++each)
    printf("%d ", call((void (*)(void*))dlsym(inner, "end_with_barrier"), test));
  return printf("%d\n", call((void (*)(void*))dlsym(inner, "end_with_lock"), test)) < 0;
}

/* Each argument is a library to load and use, or to unload if it is loaded. */
int main(int count, char** arguments) {
  if (count == 4 && strcmp(arguments[1], "--across") == 0)
    return call_across(arguments[2], arguments[3]);
  for (int index = 1; index < count; ++index) {
    void* plugin = dlopen(arguments[index], RTLD_LAZY | RTLD_NOLOAD);
    if (plugin != NULL) {
      dlclose(plugin);
      dlclose(plugin);
      continue;
    }
    plugin = dlopen(arguments[index], RTLD_LAZY);
    if (plugin == NULL) return 1;
    long sum = 0;
    ((void (*)(long*))dlsym(plugin, "add_up"))(&sum);
    printf("%ld %ld\n", sum, ((long (*)(int))dlsym(plugin, "count_threads"))(2 + index));
  }
  return printf("%s\n", dlsym(RTLD_DEFAULT, "GOMP_parallel") == NULL ? "none" : "visible") < 0;
}

#endif
