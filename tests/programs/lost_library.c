// lost-library HOW LIBRARY OTHER runs code of a library to which something has happened, and
// lives until its input ends. Built with -DLIBRARY, this is that library.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <time.h>
#include <unistd.h>

#ifdef LIBRARY

void LIBRARY(void);
void LIBRARY(void) {
  usleep(20000); // waits in the library
  for (const clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 10;)
    for (volatile int step = 0; step < 200000; ++step) {
    }
}

#else

static const char* how;
static const char* library;
static const char* other;

static void* load_from_memory(void) {
  const int copy = memfd_create("hidden.so", 0);
  if (sendfile(copy, open(library, O_RDONLY), NULL, 1U << 20U) <= 0) abort();
  char path[32];
  (void)snprintf(path, sizeof path, "/proc/self/fd/%d", copy);
  void* handle = dlopen(path, RTLD_NOW);
  if (strcmp(how, "memfd-closed") == 0) close(copy);
  return handle;
}

static int has_first_thread_ended(void) {
  char status[64] = "";
  const int file = open("/proc/self/stat", O_RDONLY);
  if (read(file, status, sizeof status - 1) <= 0) abort();
  close(file);
  return strstr(status, ") Z ") != NULL;
}

__attribute__((noinline)) static void* call_library(void* unused) {
  while (strcmp(how, "first-thread-ends") == 0 && !has_first_thread_ended()) usleep(1000);
  void* handle = strncmp(how, "memfd", 5) == 0 ? load_from_memory() : dlopen(library, RTLD_NOW);
  if (strcmp(how, "deleted") == 0) unlink(library);
  if (strcmp(how, "replaced") == 0 && rename(other, library) != 0) abort();
  void (*grind)(void) = NULL;
  *(void**)&grind = dlsym(handle, "grind");
  if (grind == NULL) abort();
  grind();
  if (getchar() != EOF) abort();
  return unused;
}

int main(int argc, char** argv) {
  if (argc != 4) return 2;
  how = argv[1];
  library = argv[2];
  other = argv[3];
  if (strcmp(how, "program-deleted") == 0) unlink(argv[0]);
  if (strcmp(how, "undumpable") == 0) prctl(PR_SET_DUMPABLE, 0);
  pthread_t thread;
  pthread_create(&thread, NULL, call_library, NULL);
  if (strcmp(how, "first-thread-ends") == 0) pthread_exit(NULL);
  return pthread_join(thread, NULL);
}

#endif
