/* A library that uses OpenMP. Two copies, each with a libgomp of its own, stand for Python's
 * wheels. Built with -DHOST, it is the program that loads them, and has no OpenMP itself. */
#ifndef HOST

#include <omp.h>

long count_threads(int wanted);
void add_up(long* sum);

static long threads_at_load;

/* The loader's lock is held meanwhile. */
__attribute__((constructor)) static void count_at_load(void) {
#pragma omp parallel num_threads(2)
#pragma omp critical
  ++threads_at_load;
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

#else

#include <dlfcn.h>
#include <stdio.h>

/* Each argument is a library to load and use, or to unload if it is loaded. */
int main(int count, char** arguments) {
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
