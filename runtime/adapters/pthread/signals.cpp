// Conditions, semaphores and futexes: waits that another thread ends by a call.
#include "adapters/common/process.hpp"
#include "adapters/pthread/held_locks.hpp"
#include "adapters/pthread/spins.hpp"
#include "adapters/pthread/waits.hpp"
#include "support/host_guard.hpp"

#include <array>
#include <cstdarg>

#include <linux/futex.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <sys/syscall.h>

using namespace tscope;
using namespace tscope::adapters;

namespace {

template <class Signature, class... Deadline>
int take_unit(const void* caller, next_function<Signature>& next, sem_t* semaphore,
              Deadline... until) {
  if (!is_valid_deadline(until...)) return next.get()(semaphore, until...);
  // Of the three, glibc's sem_clockwait acts on a cancellation only if it has to wait.
  if (sizeof...(until) < 2) pthread_testcancel();
  if (const errno_guard keep_errno; sem_trywait(semaphore) == 0) return 0;
  return sleeping_on(semaphore, TSCOPE_STOP_SEMAPHORE, caller, next, semaphore, until...);
}

/// The mutex is free while the thread sleeps.
template <class Signature, class... Rest>
int wait_for_condition(const void* caller, next_function<Signature>& next, void* condition,
                       void* mutex, Rest... rest) {
  end_hold(mutex, caller);
  const int result =
      sleeping_on(condition, TSCOPE_STOP_CONDITION, caller, next, condition, mutex, rest...);
  begin_hold(mutex, caller);
  return result;
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_SEMAPHORE(name, parameters, ...)                                                 \
  INTERPOSE(int, name, parameters) {                                                               \
    return take_unit(CALLER, next_##name, __VA_ARGS__);                                            \
  }

#define CONDITION_BODY(id, ...)                                                                    \
  {                                                                                                \
    return wait_for_condition(CALLER, next_##id, __VA_ARGS__);                                     \
  }

#define WAKER_BODY(id, count)                                                                      \
  {                                                                                                \
    wake(object, count);                                                                           \
    return next_##id.get()(object);                                                                \
  }

#if defined(__x86_64__)
// The condition variables of 2002 have another layout, and programs can still ask for them.
#define INTERPOSE_BOTH_AGES(name, parameters, body, ...)                                           \
  INTERPOSE_VERSION(old_##name, name, "@", "GLIBC_2.2.5", int, parameters)                         \
  body(old_##name, __VA_ARGS__)                                                                    \
      INTERPOSE_VERSION(name, name, "@@", "GLIBC_2.3.2", int, parameters) body(name, __VA_ARGS__)
#else
#define INTERPOSE_BOTH_AGES(name, parameters, body, ...)                                           \
  INTERPOSE(int, name, parameters) body(name, __VA_ARGS__)
#endif
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
INTERPOSE_SEMAPHORE(sem_wait, (sem_t* semaphore), semaphore)
INTERPOSE_SEMAPHORE(sem_timedwait, (sem_t* semaphore, const timespec* until), semaphore, until)
INTERPOSE_SEMAPHORE(sem_clockwait, (sem_t* semaphore, clockid_t clock, const timespec* until),
                    semaphore, clock, until)
INTERPOSE(int, sem_post, (sem_t* object)) WAKER_BODY(sem_post, 1)

INTERPOSE_BOTH_AGES(pthread_cond_wait, (void* condition, void* lock), CONDITION_BODY, condition, lock)
INTERPOSE_BOTH_AGES(pthread_cond_timedwait, (void* condition, void* lock, const timespec* until),
                    CONDITION_BODY, condition, lock, until)
INTERPOSE_BOTH_AGES(pthread_cond_signal, (void* object), WAKER_BODY, 1)
INTERPOSE_BOTH_AGES(pthread_cond_broadcast, (void* object), WAKER_BODY, all_sleepers)
INTERPOSE(int, pthread_cond_clockwait, (void* condition, void* lock, clockid_t clock, const timespec* until))
  CONDITION_BODY(pthread_cond_clockwait, condition, lock, clock, until)
INTERPOSE(int, cnd_wait, (void* condition, void* lock)) CONDITION_BODY(cnd_wait, condition, lock)
INTERPOSE(int, cnd_timedwait, (void* condition, void* lock, const timespec* until))
  CONDITION_BODY(cnd_timedwait, condition, lock, until)
INTERPOSE(int, cnd_signal, (void* object)) WAKER_BODY(cnd_signal, 1)
INTERPOSE(int, cnd_broadcast, (void* object)) WAKER_BODY(cnd_broadcast, all_sleepers)
    // clang-format on

    INTERPOSE(long, syscall, (long number, ...)) {
  std::va_list rest;
  va_start(rest, number);
  std::array<long, 6> word{};
  for (long& each : word) each = va_arg(rest, long);
  va_end(rest);
  if (number == SYS_futex) {
    const auto* const futex = reinterpret_cast<const void*>(word[0]); // NOLINT(*-int-to-ptr)
    switch (word[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_LOCK_PI:
      return sleeping_on(futex, TSCOPE_STOP_FUTEX, CALLER, next_syscall, number, word[0], word[1],
                         word[2], word[3], word[4], word[5]);
    case FUTEX_UNLOCK_PI: wake(futex, 1); break;
    default: wake(futex, static_cast<unsigned>(word[2]));
    }
  }
  if (number == SYS_sched_yield) note_call_in_vain(CALLER);
  // A null filter only asks what the kernel can do.
  if (number == SYS_seccomp &&
      (word[0] == SECCOMP_SET_MODE_STRICT || (word[0] == SECCOMP_SET_MODE_FILTER && word[2] != 0)))
    stop_tracing();
  if (number == SYS_prctl && forbids_tracing(word[0], word[1], word[2])) stop_tracing();
  return next_syscall.get()(number, word[0], word[1], word[2], word[3], word[4], word[5]);
}
