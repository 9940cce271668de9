/* slow-function [COUNT]: two threads, of which one counts ten times as far as the other. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static long limit = 50000000;

static void* quick_function(void* result) {
  for (volatile long* count = result; *count < limit;) ++*count;
  return NULL;
}

static void* slow_function(void* result) {
  for (volatile long* count = result; *count < 10 * limit;) ++*count;
  return NULL;
}

int main(int argc, char** argv) {
  static long counts[2][64];
  pthread_t quick;
  pthread_t slow;
  if (argc > 1) limit = strtol(argv[1], NULL, 10);
  pthread_create(&quick, NULL, quick_function, counts[0]);
  pthread_create(&slow, NULL, slow_function, counts[1]);
  pthread_join(quick, NULL);
  pthread_join(slow, NULL);
  printf("%ld\n", counts[0][0] + counts[1][0]);
  return 0;
}
