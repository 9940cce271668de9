// fragile-host WAY does something that a careless tracer would break, or be broken by.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include <dirent.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void in_a_thread(void* (*body)(void*), const pthread_attr_t* attributes) {
  pthread_t thread = 0;
  if (pthread_create(&thread, attributes, body, NULL) != 0) abort();
  pthread_join(thread, NULL);
}

static void* nap(void* unused) {
  usleep(2000);
  return unused;
}

enum { turns = 20000 };
static sem_t ping;
static sem_t pong;

static void* answer(void* unused) {
  for (int turn = 0; turn < turns; ++turn) {
    sem_wait(&ping);
    sem_post(&pong);
  }
  return unused;
}

/// Prints its CPU time.
static void ping_pong(void) {
  pthread_t other = 0;
  sem_init(&ping, 0, 0);
  sem_init(&pong, 0, 0);
  pthread_create(&other, NULL, answer, NULL);
  for (int turn = 0; turn < turns; ++turn) {
    sem_post(&ping);
    sem_wait(&pong);
  }
  pthread_join(other, NULL);
  printf("%ld000\n", (long)clock());
}

static void print_family(void) {
  int entries = 0;
  DIR* threads = opendir("/proc/self/task");
  if (threads == NULL) abort();
  while (readdir(threads) != NULL) ++entries;
  closedir(threads);
  printf("%d threads, child %d\n", entries - 2, waitpid(-1, NULL, WNOHANG | __WALL));
  (void)fflush(stdout);
}

static void family(void) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  if (fork() == 0) {
    nap(NULL);
    print_family();
    _exit(0);
  }
  wait(NULL);
  print_family();
}

static void* do_fork(void* unused) {
  if (fork() == 0) _exit(0);
  wait(NULL);
  return unused;
}

static void* do_create(void* unused) {
  in_a_thread(nap, NULL);
  return unused;
}

static void* do_poll(void* unused) {
  poll(NULL, 0, 2);
  return unused;
}

static void* do_write(void* unused) {
  if (write(STDERR_FILENO, "", 0) != 0) abort();
  return unused;
}

static pthread_mutex_t taken = PTHREAD_MUTEX_INITIALIZER;

static void* do_lock(void* unused) {
  const struct timespec past = {1, 0};
  pthread_mutex_timedlock(&taken, &past);
  return unused;
}

static void* do_wait(void* unused) {
  const struct timespec past = {1, 0};
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  pthread_cond_t never = PTHREAD_COND_INITIALIZER;
  pthread_mutex_lock(&mutex);
  pthread_cond_timedwait(&never, &mutex, &past);
  return unused;
}

enum { stack_size = 1 << 18 };
static unsigned char* stack;
static void* (*measured)(void*);
static long* deepest;

/// The stack starts as zeros. A forked child calls this too, as it exits.
static void note_depth(const unsigned char* from) {
  const unsigned char* lowest = stack;
  while (*lowest == 0) ++lowest;
  if (from - lowest > *deepest) *deepest = from - lowest;
}

static const unsigned char* top;

static void note_depth_in_child(void) {
  note_depth(top);
}

static void* measure(void* unused) {
  top = __builtin_frame_address(0);
  for (volatile unsigned char* each = stack; each < top - 256; ++each) *each = 0;
  measured(NULL);
  note_depth(top);
  return unused;
}

/// Prints how much stack each kind of call takes, the first time that a thread makes it.
static void depths(void) {
  static const struct {
    const char* name;
    void* (*body)(void*);
  } calls[] = {{"sleep", nap},      {"fork", do_fork}, {"create", do_create}, {"poll", do_poll},
               {"write", do_write}, {"lock", do_lock}, {"wait", do_wait}};
  deepest = mmap(NULL, sizeof *deepest, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  stack = mmap(NULL, stack_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  pthread_atfork(NULL, NULL, note_depth_in_child);
  pthread_mutex_lock(&taken);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstack(&attributes, stack, stack_size);
  for (size_t index = 0; index < sizeof calls / sizeof *calls; ++index) {
    *deepest = 0;
    measured = calls[index].body;
    in_a_thread(measure, &attributes);
    printf("%ld %s\n", *deepest, calls[index].name);
  }
}

static void tiny_signal_stack(void) {
  enum { least_of_old = 2048 };
  const long page = sysconf(_SC_PAGESIZE);
  char* pages =
      mmap(NULL, 2 * (size_t)page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(pages, (size_t)page, PROT_NONE);
  const stack_t tiny = {.ss_sp = pages + page, .ss_size = least_of_old};
  sigaltstack(&tiny, NULL);
  while (clock() < CLOCKS_PER_SEC / 10) {
  }
}

static void leftovers(void) {
  stack_t stack_of_signals;
  sigaltstack(NULL, &stack_of_signals);
  const void* const unowned = pthread_getspecific(0);
  pthread_key_t first = 0;
  pthread_key_create(&first, NULL);
  printf("%d %p %u\n", stack_of_signals.ss_flags, unowned, first);
}

static void no_rdtsc(void) {
  prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
  in_a_thread(nap, NULL);
  do_fork(NULL);
}

static void* rest(void* unused) {
  pause();
  return unused;
}

/// Of 500 threads, one works.
__attribute__((noinline)) static void crowd(void) {
  pthread_t thread = 0;
  for (int count = 1; count < 500; ++count) pthread_create(&thread, NULL, rest, NULL);
  for (volatile unsigned step = 0;; ++step) {
  }
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } ways[] = {{"ping-pong", ping_pong}, {"family", family},
              {"crowd", crowd},         {"leftovers", leftovers},
              {"depths", depths},       {"tiny-signal-stack", tiny_signal_stack},
              {"no-rdtsc", no_rdtsc}};
  for (size_t index = 0; argc == 2 && index < sizeof ways / sizeof *ways; ++index) {
    if (strcmp(argv[1], ways[index].name) != 0) continue;
    ways[index].run();
    return 0;
  }
  return 2;
}
