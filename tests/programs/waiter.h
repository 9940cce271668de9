/* For a thread that must not go on before another has really begun to wait, however busy the
 * machine. It makes no call that ts-record would log. C needs _GNU_SOURCE for it. */
#pragma once

/* NOLINTBEGIN(modernize-*): this is C too. */
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

struct waiter {
  int is_announced;
  int status_file;
  clockid_t clock;
  long used_before_ns;
};

static inline long nanoseconds_on(clockid_t clock) {
  struct timespec now;
  if (clock_gettime(clock, &now) != 0) abort();
  return now.tv_sec * 1000000000L + now.tv_nsec;
}

/* The calling thread's next step is the wait. */
static inline void announce_wait(struct waiter* self) {
  self->status_file = open("/proc/thread-self/stat", O_RDONLY | O_CLOEXEC);
  if (pthread_getcpuclockid(pthread_self(), &self->clock) != 0) abort();
  self->used_before_ns = nanoseconds_on(self->clock);
  __atomic_store_n(&self->is_announced, 1, __ATOMIC_SEQ_CST);
}

static inline int is_asleep(const struct waiter* other) {
  char status[64] = "";
  if (syscall(SYS_pread64, other->status_file, status, sizeof status - 1, 0L) <= 0) abort();
  return strstr(status, ") S ") ? 1 : 0;
}

static inline void await_sleep_or_spin(struct waiter* other, long spin_ns) {
  while (!__atomic_exchange_n(&other->is_announced, 0, __ATOMIC_SEQ_CST)) sched_yield();
  while (!is_asleep(other) && nanoseconds_on(other->clock) - other->used_before_ns < spin_ns)
    sched_yield();
  close(other->status_file);
}

static inline void await_sleeper(struct waiter* other) {
  await_sleep_or_spin(other, 100000000000L);
}

/* For a wait that may never sleep. The way into it takes far less CPU time than this. */
static inline void await_spinner(struct waiter* other) {
  await_sleep_or_spin(other, 2000000L);
}
/* NOLINTEND(modernize-*) */
