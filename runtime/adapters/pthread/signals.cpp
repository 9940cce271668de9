// Conditions, semaphores and futexes: waits that another thread ends by a call.
#include "adapters/common/process.hpp"
#include "adapters/pthread/calls.hpp"
#include "adapters/pthread/held_locks.hpp"
#include "adapters/pthread/spins.hpp"
#include "adapters/pthread/waits.hpp"
#include "support/host_guard.hpp"

#include <array>
#include <cstdarg>

#include <linux/futex.h>
#include <linux/seccomp.h>
#include <semaphore.h>
#include <sys/sem.h>
#include <sys/syscall.h>

using namespace tscope;
using namespace tscope::adapters;

namespace {

/// glibc's.
struct [[gnu::may_alias]] semaphore_layout {
  std::atomic<std::uint32_t> value;
  std::atomic<std::uint32_t> waiters;
  int is_shared;
};

// Of an object that processes share, or 0. For a waker, it is 0 too unless somebody waits.

channel_key key_of_semaphore(const sem_t* semaphore, bool is_for_waker) {
  const auto& inside = *reinterpret_cast<const semaphore_layout*>(semaphore);
  return inside.is_shared != 0 && (!is_for_waker || inside.waiters != 0) ? key_of_memory(semaphore)
                                                                         : 0;
}

channel_key key_of_condition(const void* condition, bool is_for_waker) {
  // The lowest bit says that it is shared, and those above the third count its waiters.
  const unsigned word = __atomic_load_n(
      &static_cast<const pthread_cond_t*>(condition)->__data.__wrefs, __ATOMIC_RELAXED);
  return (word & 1U) != 0 && (!is_for_waker || word >= 8) ? key_of_memory(condition) : 0;
}

/// Those of 2002 are only a pointer, and are never shared.
[[maybe_unused]] channel_key key_of_old_condition(const void* /*condition*/,
                                                  bool /*is_for_waker*/) {
  return 0;
}

void wake_anywhere(const void* object, unsigned count, channel_key key) {
  wake(object, count);
  if (key != 0) [[unlikely]]
    signal_channel(key, signal_kind::post);
}

template <class Signature, class... Deadline>
int take_unit(const void* caller, next_function<Signature>& next, sem_t* semaphore,
              Deadline... until) {
  if (!is_valid_deadline(until...)) return next.get()(semaphore, until...);
  // Of the three, glibc's sem_clockwait acts on a cancellation only if it has to wait.
  if (sizeof...(until) < 2) pthread_testcancel();
  if (const errno_guard keep_errno; sem_trywait(semaphore) == 0) return 0;
  return waiting_on(key_of_semaphore(semaphore, false), [&] {
    return sleeping_on(semaphore, TSCOPE_STOP_SEMAPHORE, caller, next, semaphore, until...);
  });
}

/// The mutex is free while the thread sleeps.
template <class Signature, class... Rest>
int wait_for_condition(channel_key (*key_of)(const void*, bool), const void* caller,
                       next_function<Signature>& next, void* condition, void* mutex, Rest... rest) {
  end_hold_of(static_cast<pthread_mutex_t*>(mutex), caller);
  const int result = waiting_on(key_of(condition, false), [&] {
    return sleeping_on(condition, TSCOPE_STOP_CONDITION, caller, next, condition, mutex, rest...);
  });
  begin_hold(mutex, caller);
  return result;
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_SEMAPHORE(name, parameters, ...)                                                 \
  INTERPOSE(int, name, parameters) {                                                               \
    return take_unit(CALLER, next_##name, __VA_ARGS__);                                            \
  }

#define CONDITION_BODY(id, kind, ...)                                                              \
  {                                                                                                \
    return wait_for_condition(key_of_##kind, CALLER, next_##id, __VA_ARGS__);                      \
  }

#define WAKER_BODY(id, kind, count)                                                                \
  {                                                                                                \
    wake_anywhere(object, count, key_of_##kind(object, true));                                     \
    return next_##id.get()(object);                                                                \
  }

#if defined(__x86_64__)
// The condition variables of 2002 have another layout, and programs can still ask for them.
#define INTERPOSE_BOTH_AGES(name, parameters, body, ...)                                           \
  INTERPOSE_VERSION(old_##name, name, "@", "GLIBC_2.2.5", int, parameters)                         \
  body(old_##name, old_condition, __VA_ARGS__)                                                     \
      INTERPOSE_VERSION(name, name, "@@", "GLIBC_2.3.2", int, parameters)                          \
          body(name, condition, __VA_ARGS__)
#else
#define INTERPOSE_BOTH_AGES(name, parameters, body, ...)                                           \
  INTERPOSE(int, name, parameters) body(name, condition, __VA_ARGS__)
#endif
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
INTERPOSE_SEMAPHORE(sem_wait, (sem_t* semaphore), semaphore)
INTERPOSE_SEMAPHORE(sem_timedwait, (sem_t* semaphore, const timespec* until), semaphore, until)
INTERPOSE_SEMAPHORE(sem_clockwait, (sem_t* semaphore, clockid_t clock, const timespec* until),
                    semaphore, clock, until)
INTERPOSE(int, sem_post, (sem_t* object)) WAKER_BODY(sem_post, semaphore, 1)

INTERPOSE_BOTH_AGES(pthread_cond_wait, (void* condition, void* lock), CONDITION_BODY, condition, lock)
INTERPOSE_BOTH_AGES(pthread_cond_timedwait, (void* condition, void* lock, const timespec* until),
                    CONDITION_BODY, condition, lock, until)
INTERPOSE_BOTH_AGES(pthread_cond_signal, (void* object), WAKER_BODY, 1)
INTERPOSE_BOTH_AGES(pthread_cond_broadcast, (void* object), WAKER_BODY, all_sleepers)
INTERPOSE(int, pthread_cond_clockwait, (void* condition, void* lock, clockid_t clock, const timespec* until))
  CONDITION_BODY(pthread_cond_clockwait, condition, condition, lock, clock, until)
INTERPOSE(int, cnd_wait, (void* condition, void* lock)) CONDITION_BODY(cnd_wait, condition, condition, lock)
INTERPOSE(int, cnd_timedwait, (void* condition, void* lock, const timespec* until))
  CONDITION_BODY(cnd_timedwait, condition, condition, lock, until)
INTERPOSE(int, cnd_signal, (void* object)) WAKER_BODY(cnd_signal, condition, 1)
INTERPOSE(int, cnd_broadcast, (void* object)) WAKER_BODY(cnd_broadcast, condition, all_sleepers)
    // clang-format on

    INTERPOSE(int, sem_close, (sem_t * semaphore)) {
  forget_memory(semaphore);
  return next_sem_close.get()(semaphore);
}

namespace {

/// One call may both wake and wait, on any of the set's semaphores.
template <class Signature, class... Arguments>
int operate_on_set(const void* caller, next_function<Signature>& next, int set, Arguments... rest) {
  const channel_key key = key_of_channel(channel_family::system_v, static_cast<unsigned>(set));
  signal_channel(key, signal_kind::lock);
  return waiting_on(key, [&] {
    return calling(call_cause(eventlog::stop_status::blocked, eventlog::stop_detail::semaphore),
                   caller, next, set, rest...);
  });
}

} // namespace

INTERPOSE(int, semop, (int set, sembuf* changes, size_t count)) {
  return operate_on_set(CALLER, next_semop, set, changes, count);
}

INTERPOSE(int, semtimedop, (int set, sembuf* changes, size_t count, const timespec* limit)) {
  return operate_on_set(CALLER, next_semtimedop, set, changes, count, limit);
}

INTERPOSE(long, syscall, (long number, ...)) {
  std::va_list rest;
  va_start(rest, number);
  std::array<long, 6> word{};
  for (long& each : word) each = va_arg(rest, long);
  va_end(rest);
  if (number == SYS_futex) {
    const auto* const futex = reinterpret_cast<const void*>(word[0]); // NOLINT(*-int-to-ptr)
    const channel_key key = (word[1] & FUTEX_PRIVATE_FLAG) == 0 ? key_of_memory(futex) : 0;
    switch (word[1] & FUTEX_CMD_MASK) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
    case FUTEX_LOCK_PI:
      return waiting_on(key, [&, caller = CALLER] {
        return sleeping_on(futex, TSCOPE_STOP_FUTEX, caller, next_syscall, number, word[0], word[1],
                           word[2], word[3], word[4], word[5]);
      });
    case FUTEX_UNLOCK_PI: wake_anywhere(futex, 1, key); break;
    default: wake_anywhere(futex, static_cast<unsigned>(word[2]), key);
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
