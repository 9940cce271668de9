// Mutexes, conditions, read-write locks, semaphores and futexes. Each is first tried without
// waiting, so that one which is free records nothing.
#include "adapters/common/confinement.hpp"
#include "adapters/pthread/waits.hpp"
#include "support/host_guard.hpp"

#include <array>
#include <cstdarg>

#include <linux/futex.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <sys/syscall.h>

namespace {

constexpr int free_but_untaken = -1;

/// glibc's try would leave a robust mutex locked if it cannot be recovered, so those are only
/// looked at.
int try_mutex(pthread_mutex_t* mutex) {
  constexpr int robust = 16;
  if ((mutex->__data.__kind & robust) == 0) [[likely]]
    return pthread_mutex_trylock(mutex);
  return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) != 0 ? EBUSY : free_but_untaken;
}

/// It is a POSIX mutex, with other results.
int try_c11_mutex(pthread_mutex_t* mutex) {
  return pthread_mutex_trylock(mutex) == 0 ? 0 : EBUSY;
}

bool takes_at_once(sem_t* semaphore) {
  const tscope::errno_guard keep_errno;
  pthread_testcancel();
  return sem_trywait(semaphore) == 0;
}

bool is_futex_wait(long number, long operation) {
  const long command = operation & FUTEX_CMD_MASK;
  return number == SYS_futex &&
         (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI);
}

} // namespace

using tscope::adapters::waiting;

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_LOCK(reason, attempt, name, parameters, ...)                                     \
  INTERPOSE(int, name, parameters) {                                                               \
    const int result = attempt(lock);                                                              \
    if (result == free_but_untaken) return next_##name.get()(__VA_ARGS__);                         \
    if (result != EBUSY) [[likely]]                                                                \
      return result;                                                                               \
    return waiting(TSCOPE_STOP_##reason, CALLER, next_##name, __VA_ARGS__);                        \
  }

#define INTERPOSE_SEMAPHORE(name, parameters, ...)                                                 \
  INTERPOSE(int, name, parameters) {                                                               \
    return takes_at_once(semaphore)                                                                \
               ? 0                                                                                 \
               : waiting(TSCOPE_STOP_SEMAPHORE, CALLER, next_##name, __VA_ARGS__);                 \
  }

#define INTERPOSE_CONDITION(id, name, at, version, parameters, ...)                                \
  INTERPOSE_VERSION(id, name, at, version, int, parameters) {                                      \
    return waiting(TSCOPE_STOP_CONDITION, CALLER, next_##id, __VA_ARGS__);                         \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
INTERPOSE_LOCK(LOCK, try_mutex, pthread_mutex_lock, (pthread_mutex_t* lock), lock)
INTERPOSE_LOCK(LOCK, try_mutex, pthread_mutex_timedlock,
               (pthread_mutex_t* lock, const timespec* until), lock, until)
INTERPOSE_LOCK(LOCK, try_mutex, pthread_mutex_clocklock,
               (pthread_mutex_t* lock, clockid_t clock, const timespec* until), lock, clock, until)
INTERPOSE_LOCK(LOCK, try_c11_mutex, mtx_lock, (pthread_mutex_t* lock), lock)
INTERPOSE_LOCK(LOCK, try_c11_mutex, mtx_timedlock,
               (pthread_mutex_t* lock, const timespec* until), lock, until)
INTERPOSE_LOCK(SPIN_LOCK, pthread_spin_trylock, pthread_spin_lock, (pthread_spinlock_t* lock), lock)

INTERPOSE_LOCK(RWLOCK, pthread_rwlock_tryrdlock, pthread_rwlock_rdlock, (pthread_rwlock_t* lock), lock)
INTERPOSE_LOCK(RWLOCK, pthread_rwlock_trywrlock, pthread_rwlock_wrlock, (pthread_rwlock_t* lock), lock)
INTERPOSE_LOCK(RWLOCK, pthread_rwlock_tryrdlock, pthread_rwlock_timedrdlock,
               (pthread_rwlock_t* lock, const timespec* until), lock, until)
INTERPOSE_LOCK(RWLOCK, pthread_rwlock_trywrlock, pthread_rwlock_timedwrlock,
               (pthread_rwlock_t* lock, const timespec* until), lock, until)
INTERPOSE_LOCK(RWLOCK, pthread_rwlock_tryrdlock, pthread_rwlock_clockrdlock,
               (pthread_rwlock_t* lock, clockid_t clock, const timespec* until), lock, clock, until)
INTERPOSE_LOCK(RWLOCK, pthread_rwlock_trywrlock, pthread_rwlock_clockwrlock,
               (pthread_rwlock_t* lock, clockid_t clock, const timespec* until), lock, clock, until)

INTERPOSE_SEMAPHORE(sem_wait, (sem_t* semaphore), semaphore)
INTERPOSE_SEMAPHORE(sem_timedwait, (sem_t* semaphore, const timespec* until), semaphore, until)
INTERPOSE_SEMAPHORE(sem_clockwait, (sem_t* semaphore, clockid_t clock, const timespec* until),
                    semaphore, clock, until)

#if defined(__x86_64__)
// The condition variables of 2002 have another layout, and programs can still ask for them.
INTERPOSE_CONDITION(old_cond_wait, pthread_cond_wait, "@", "GLIBC_2.2.5",
                    (void* condition, void* lock), condition, lock)
INTERPOSE_CONDITION(old_cond_timedwait, pthread_cond_timedwait, "@", "GLIBC_2.2.5",
                    (void* condition, void* lock, const timespec* until), condition, lock, until)
INTERPOSE_CONDITION(cond_wait, pthread_cond_wait, "@@", "GLIBC_2.3.2",
                    (void* condition, void* lock), condition, lock)
INTERPOSE_CONDITION(cond_timedwait, pthread_cond_timedwait, "@@", "GLIBC_2.3.2",
                    (void* condition, void* lock, const timespec* until), condition, lock, until)
#else
INTERPOSE_WAIT(CONDITION, true, int, pthread_cond_wait,
               (pthread_cond_t* condition, pthread_mutex_t* lock), (condition, lock))
INTERPOSE_WAIT(CONDITION, true, int, pthread_cond_timedwait,
               (pthread_cond_t* condition, pthread_mutex_t* lock, const timespec* until),
               (condition, lock, until))
#endif
INTERPOSE_WAIT(CONDITION, true, int, pthread_cond_clockwait,
               (pthread_cond_t* condition, pthread_mutex_t* lock, clockid_t clock, const timespec* until),
               (condition, lock, clock, until))
INTERPOSE_WAIT(CONDITION, true, int, cnd_wait, (void* condition, void* lock), (condition, lock))
INTERPOSE_WAIT(CONDITION, true, int, cnd_timedwait,
               (void* condition, void* lock, const timespec* until), (condition, lock, until))
// clang-format on

namespace {

/// In glibc, the lowest bit says that a thread is running the function.
bool is_in_progress(const int* once) {
  return (static_cast<unsigned>(__atomic_load_n(once, __ATOMIC_RELAXED)) & 1U) != 0;
}

} // namespace

// clang-format off
INTERPOSE_WAIT(LOCK, is_in_progress(once), int, pthread_once, (int* once, void (*body)()), (once, body))
INTERPOSE_WAIT(LOCK, is_in_progress(once), void, call_once, (int* once, void (*body)()), (once, body))
// clang-format on

INTERPOSE(long, syscall, (long number, ...)) {
  std::va_list rest;
  va_start(rest, number);
  std::array<long, 6> word{};
  for (long& each : word) each = va_arg(rest, long);
  va_end(rest);
  if (is_futex_wait(number, word[1]))
    return waiting(TSCOPE_STOP_FUTEX, CALLER, next_syscall, number, word[0], word[1], word[2],
                   word[3], word[4], word[5]);
  const long result =
      next_syscall.get()(number, word[0], word[1], word[2], word[3], word[4], word[5]);
  if (number == SYS_seccomp && word[0] <= SECCOMP_SET_MODE_FILTER && result >= 0)
    tscope::adapters::note_confinement();
  return result;
}
