// wake-ups MEANS: the thread "second" waits by that means, until "first" has worked for 60 ms. Then
// it works as long.
#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier)
#include "waiter.h"

#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <dlfcn.h>
#include <linux/futex.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static void work(void) {
  const long until = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) + 60000000;
  while (nanoseconds_on(CLOCK_THREAD_CPUTIME_ID) < until)
    for (volatile int step = 0; step < 100000; ++step) continue;
}

static void require(int holds) {
  if (!holds) abort();
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static sem_t semaphore;
static int word;
static int ends[2];
static uint64_t bytes = 1;
static char block[1U << 20U];

static void nothing(void) {}

static void wait_for_condition(void) {
  pthread_mutex_lock(&mutex);
  while (word == 0) pthread_cond_wait(&condition, &mutex);
  pthread_mutex_unlock(&mutex);
}

static void signal_condition(void) {
  pthread_mutex_lock(&mutex);
  word = 1;
  pthread_cond_signal(&condition);
  pthread_mutex_unlock(&mutex);
}

static void time_out(void) {
  struct timespec soon;
  clock_gettime(CLOCK_REALTIME, &soon);
  soon.tv_nsec = (soon.tv_nsec + 200000000) % 1000000000;
  soon.tv_sec += soon.tv_nsec < 200000000;
  pthread_mutex_lock(&mutex);
  pthread_cond_timedwait(&condition, &mutex, &soon);
  pthread_mutex_unlock(&mutex);
}

static void wait_for_semaphore(void) {
  sem_wait(&semaphore);
}
static void post(void) {
  sem_post(&semaphore);
}

static void post_unseen(void) {
  int (*real)(sem_t*) = NULL;
  *(void**)&real = dlsym(dlopen("libc.so.6", RTLD_NOW), "sem_post");
  real(&semaphore);
}

static void wait_for_futex(void) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, 0, NULL);
}

static void wake_futex(void) {
  __atomic_store_n(&word, 1, __ATOMIC_SEQ_CST);
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1);
}

static void make_pipe(void) {
  require(pipe(ends) == 0);
}
static void make_sockets(void) {
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
}
static void make_eventfd(void) {
  ends[0] = ends[1] = eventfd(0, 0);
}

static void make_copied_pipe(void) {
  make_pipe();
  const int copy = dup(ends[0]);
  close(ends[0]);
  ends[0] = copy;
}

static void take_input(void) {
  ends[0] = STDIN_FILENO;
}

static void ask_for_input(void) {
  require(write(STDOUT_FILENO, "\n", 1) == 1);
}

static void read_end(void) {
  require(read(ends[0], block, sizeof bytes) >= 0);
}
static void read_stream(void) {
  require(getc(fdopen(ends[0], "r")) != EOF);
}
static void write_end(void) {
  require(write(ends[1], &bytes, sizeof bytes) > 0);
}
static void close_end(void) {
  close(ends[1]);
}
static void write_too_much(void) {
  require(write(ends[1], block, 100000) > 0);
}
static void make_room(void) {
  require(read(ends[0], block + 100000, 100000) > 0);
}

static void poll_end(void) {
  struct pollfd one = {ends[0], POLLIN, 0};
  poll(&one, 1, -1);
}

static void select_end(void) {
  fd_set one;
  FD_ZERO(&one);
  FD_SET(ends[0], &one);
  select(ends[0] + 1, &one, NULL, NULL, NULL);
}

static void epoll_end(void) {
  const int set = epoll_create1(0);
  struct epoll_event one = {.events = EPOLLIN};
  epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &one);
  epoll_wait(set, &one, 1, -1);
}

static const struct means {
  const char* name;
  void (*prepare)(void);
  void (*wait)(void);
  void (*wake)(void);
} all_means[] = {{"condition", nothing, wait_for_condition, signal_condition},
                 {"semaphore", nothing, wait_for_semaphore, post},
                 {"futex", nothing, wait_for_futex, wake_futex},
                 {"pipe", make_pipe, read_end, write_end},
                 {"copied-pipe", make_copied_pipe, read_end, write_end},
                 {"closed-pipe", make_pipe, read_end, close_end},
                 {"full-pipe", make_pipe, write_too_much, make_room},
                 {"stream", make_pipe, read_stream, write_end},
                 {"socket-pair", make_sockets, read_end, write_end},
                 {"eventfd", make_eventfd, read_end, write_end},
                 {"poll", make_pipe, poll_end, write_end},
                 {"select", make_sockets, select_end, write_end},
                 {"epoll", make_eventfd, epoll_end, write_end},
                 {"timeout", nothing, time_out, nothing},
                 {"outside", take_input, read_end, ask_for_input},
                 {"unseen", nothing, wait_for_semaphore, post_unseen}};

static const struct means* chosen;
static struct waiter waiter;

static void* first(void* unused) {
  pthread_setname_np(pthread_self(), "first");
  work();
  if (chosen->wake != nothing) await_sleeper(&waiter);
  chosen->wake();
  return unused;
}

static void* second(void* unused) {
  pthread_setname_np(pthread_self(), "second");
  announce_wait(&waiter);
  chosen->wait();
  work();
  return unused;
}

int main(int count, char** arguments) {
  for (size_t each = 0; count == 2 && each < sizeof all_means / sizeof *all_means; ++each)
    if (strcmp(arguments[1], all_means[each].name) == 0) chosen = &all_means[each];
  require(chosen != NULL);
  sem_init(&semaphore, 0, 0);
  chosen->prepare();
  pthread_t threads[2];
  pthread_create(&threads[0], NULL, second, NULL);
  pthread_create(&threads[1], NULL, first, NULL);
  return pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL);
}
