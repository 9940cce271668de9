// cpu-users NAME [NUMBER [PERCENT]]: programs that seem to work while they do not, and the reverse.
// Each does that percentage of its work, and prints the nanoseconds of CPU time that it has used.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "waiter.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <threads.h>
#include <unistd.h>

enum { ms = 1000000, most_threads = 600 };

typedef void* body(void*);

static long number;
static long percent;

static void burn(long time) {
  const long end = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) + time;
  while (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) < end)
    for (volatile int step = 0; step < 100000; ++step) continue;
}

static void on_threads(long count, body* run) {
  static pthread_t threads[most_threads];
  for (long each = 0; each < count; ++each) pthread_create(&threads[each], NULL, run, NULL);
  for (long each = 0; each < count; ++each) pthread_join(threads[each], NULL);
}

static void* share_of_work(void* unused) {
  char name[16];
  (void)snprintf(name, sizeof name, "worker-%d", gettid() % 100000);
  pthread_setname_np(pthread_self(), name);
  burn(8L * ms * percent / number);
  return unused;
}

static void threads(void) {
  on_threads(number, share_of_work);
}

/// The recorder learns of some threads only from its readings, so a test keeps them alive.
static void await_end_of_input(void) {
  char byte = 0;
  if (read(STDIN_FILENO, &byte, 1) != 0) abort();
}

static pthread_barrier_t all_alive;

static void* work_once_all_are_alive(void* unused) {
  pthread_barrier_wait(&all_alive);
  burn(ms);
  pthread_setname_np(pthread_self(), "done");
  await_end_of_input();
  return unused;
}

static void crowd(void) {
  pthread_barrier_init(&all_alive, NULL, most_threads);
  on_threads(most_threads, work_once_all_are_alive);
}

static void* work_and_stay(void* unused) {
  share_of_work(unused);
  await_end_of_input();
  return unused;
}

/// The C library's own definitions, which is what a plugin under RTLD_DEEPBIND gets.
static void unseen(void) {
  void* libc = dlopen("libc.so.6", RTLD_NOW);
  int (*create)(pthread_t*, const pthread_attr_t*, body*, void*) = NULL;
  int (*join)(pthread_t, void**) = NULL;
  *(void**)&create = dlsym(libc, "pthread_create");
  *(void**)&join = dlsym(libc, "pthread_join");
  pthread_t made[2];
  number = 2;
  for (int each = 0; each < 2; ++each) create(&made[each], NULL, work_and_stay, NULL);
  for (int each = 0; each < 2; ++each) join(made[each], NULL);
}

/// It sleeps for `number` times 300 ms.
static void unhooked(void) {
  const struct timespec time = {300 * number / 1000, 300 * number % 1000 * ms};
  burn(percent * ms);
  syscall(SYS_nanosleep, &time, NULL);
  burn(percent * ms);
}

static void cancellable(void) {
  pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL); // NOLINT(*-asynchronous, cert-*)
  if (poll(NULL, 0, 200) != 0) abort();                     // cancellable
}

/// It syncs after every `number` writes.
static void* write_and_sync(void* unused) {
  const int file = open(".", O_TMPFILE | O_WRONLY, 0600);
  for (long round = 1; round <= 10 * percent; ++round) {
    burn(ms / 4);
    if (write(file, "a line\n", 7) != 7) abort();
    if (round % number == 0) fsync(file); // syncs
  }
  return unused;
}

static void disk(void) {
  on_threads(2, write_and_sync);
}

__attribute__((noinline)) static void fill_pages(char* block, size_t size) {
  for (size_t at = 0; at < size; at += 4096) ((volatile char*)block)[at] = 1;
}

/// It maps its memory afresh after every `number` rounds.
static void* churn(void* unused) {
  const size_t size = 1U << 20U;
  char* block = NULL;
  for (long round = 0; round < 6 * percent; ++round) {
    if (round % number == 0) {
      if (block != NULL) munmap(block, size);
      block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    }
    fill_pages(block, size);
    burn(ms / 5);
  }
  return unused;
}

static void faults(void) {
  on_threads(2, churn);
}

static int ends[2];

static void* listen_for_ever(void* unused) {
  char byte = 0;
  return read(ends[0], &byte, 1) == 1 ? unused : NULL;
}

static void* tick_for_ever(void* unused) {
  while (poll(NULL, 0, 10) == 0) continue;
  return unused;
}

static void helpers(void) {
  pthread_t helper = 0;
  pthread_create(&helper, NULL, listen_for_ever, NULL);
  pthread_create(&helper, NULL, tick_for_ever, NULL);
  threads();
}

// Waits that end once another thread has slept.

static mtx_t mutex;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static struct waiter waiter;

static void say_ready_and_sleep(void) {
  pthread_barrier_wait(&all_alive);
  await_sleeper(&waiter);
  usleep(60000);
}

static void* end_each_wait_late(void* unused) {
  for (int line = 0; line < 5; ++line) {
    say_ready_and_sleep();
    if (write(ends[1], "\n", 1) != 1) abort();
  }
  const int file = open("locked", O_CREAT | O_RDWR, 0600);
  flock(file, LOCK_EX);
  say_ready_and_sleep();
  close(file);
  (void)mtx_lock(&mutex);
  say_ready_and_sleep();
  (void)mtx_unlock(&mutex);
  pthread_once(&once, say_ready_and_sleep);
  return unused;
}

// NOLINTNEXTLINE(*-reserved-identifier, *-identifier-naming): as _FORTIFY_SOURCE calls it
extern ssize_t __recv_chk(int from, void* to, size_t size, size_t room, int flags);

#define WHEN_READY(call)                                                                           \
  (pthread_barrier_wait(&all_alive), announce_wait(&waiter), results += (call) != 0)

static void calls(void) {
  pthread_barrier_init(&all_alive, NULL, 2);
  (void)mtx_init(&mutex, mtx_timed);
  pthread_t late = 0;
  pthread_create(&late, NULL, end_each_wait_late, NULL);
  FILE* stream = fdopen(ends[0], "r");
  const struct timespec far = {time(NULL) + 100, 0};
  char text[8];
  char* line = NULL;
  size_t size = 0;
  volatile int results = 0;
  WHEN_READY(__recv_chk(ends[0], text, 1, sizeof text, 0));           // read
  WHEN_READY(getdelim(&line, &size, '\n', stream));                   // read
  WHEN_READY(fgets_unlocked(text, sizeof text, stream));              // read
  WHEN_READY(getc_unlocked(stream));                                  // read
  WHEN_READY(getc(stream));                                           // read
  WHEN_READY(flock(open("locked", O_CREAT | O_RDWR, 0600), LOCK_EX)); // lock
  WHEN_READY(mtx_timedlock(&mutex, &far));                            // lock
  WHEN_READY(pthread_once(&once, abort));                             // lock
  pthread_join(late, NULL);
  (void)results;
  free(line);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } programs[] = {{"threads", threads},   {"crowd", crowd},     {"unseen", unseen},
                  {"unhooked", unhooked}, {"disk", disk},       {"cancellable", cancellable},
                  {"faults", faults},     {"helpers", helpers}, {"calls", calls}};
  const long before = nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID);
  number = argc > 2 ? strtol(argv[2], NULL, 10) : 1;
  percent = argc > 3 ? strtol(argv[3], NULL, 10) : 100;
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  for (size_t each = 0; argc > 1 && each < sizeof programs / sizeof *programs; ++each) {
    if (strcmp(argv[1], programs[each].name) != 0) continue;
    programs[each].run();
    printf("%ld\n", nanoseconds_on(CLOCK_PROCESS_CPUTIME_ID) - before);
    return 0;
  }
  return 2;
}
