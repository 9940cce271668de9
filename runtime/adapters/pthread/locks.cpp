// Mutexes, spin locks and read-write locks. Each is first tried without waiting, so that one which
// has always been free records nothing.
#include "adapters/pthread/calls.hpp"
#include "adapters/pthread/held_locks.hpp"

#include <cerrno>

using namespace tscope::adapters;

namespace {

/// For its holder to ask. The inner hold of a recursive mutex is part of the outermost.
template <class Lock> bool is_inner_hold(const Lock* lock) {
  if constexpr (std::is_same_v<Lock, pthread_mutex_t>)
    return lock->__data.__count > 1;
  else
    return false;
}

template <class Lock>
[[gnu::always_inline]] inline void end_any_hold(const Lock* lock, const void* caller) {
  if constexpr (!std::is_same_v<Lock, pthread_mutex_t>)
    end_hold(lock, caller);
  else if (!is_inner_hold(lock))
    end_hold_of(lock, caller);
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_TRY(name, type, is_shared)                                                       \
  INTERPOSE(int, name, (type * lock)) {                                                            \
    const int result = next_##name.get()(lock);                                                    \
    if (result == 0 && !is_inner_hold(lock)) begin_hold(lock, CALLER, is_shared);                  \
    return result;                                                                                 \
  }

#define INTERPOSE_UNLOCK(name, type)                                                               \
  INTERPOSE(int, name, (type * lock)) {                                                            \
    end_any_hold(lock, CALLER);                                                                    \
    return next_##name.get()(lock);                                                                \
  }

// NOLINTEND(bugprone-macro-parentheses)

INTERPOSE_TRY(pthread_mutex_trylock, pthread_mutex_t, false)
INTERPOSE_TRY(mtx_trylock, pthread_mutex_t, false)
INTERPOSE_TRY(pthread_spin_trylock, pthread_spinlock_t, false)
INTERPOSE_TRY(pthread_rwlock_tryrdlock, pthread_rwlock_t, true)
INTERPOSE_TRY(pthread_rwlock_trywrlock, pthread_rwlock_t, false)
INTERPOSE_UNLOCK(pthread_mutex_unlock, pthread_mutex_t)
INTERPOSE_UNLOCK(mtx_unlock, pthread_mutex_t)
INTERPOSE_UNLOCK(pthread_spin_unlock, pthread_spinlock_t)
INTERPOSE_UNLOCK(pthread_rwlock_unlock, pthread_rwlock_t)

namespace {

constexpr int free_but_untaken = -1;

bool seems_taken(const pthread_mutex_t* mutex) {
  return __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED) != 0;
}

// A kind of lock has a reason for its waits, and a way to try it.

struct posix_mutex {
  static constexpr tscope_stop_reason reason = TSCOPE_STOP_LOCK;
  static constexpr bool is_shared = false;

  /// glibc's try would leave a robust mutex locked if it cannot be recovered, so those are only
  /// looked at.
  static int try_lock(pthread_mutex_t* mutex) {
    constexpr int robust = 16;
    if ((mutex->__data.__kind & robust) == 0) [[likely]]
      return next_pthread_mutex_trylock.get()(mutex);
    return seems_taken(mutex) ? EBUSY : free_but_untaken;
  }
};

/// It is a POSIX mutex, with other results.
struct c11_mutex : posix_mutex {
  static int try_lock(pthread_mutex_t* mutex) {
    return next_pthread_mutex_trylock.get()(mutex) == 0 ? 0 : EBUSY;
  }
};

struct spin_lock {
  static constexpr tscope_stop_reason reason = TSCOPE_STOP_SPIN_LOCK;
  static constexpr bool is_shared = false;
  static int try_lock(pthread_spinlock_t* lock) { return next_pthread_spin_trylock.get()(lock); }
};

template <bool IsShared> struct rwlock_side {
  static constexpr tscope_stop_reason reason =
      IsShared ? TSCOPE_STOP_READ_LOCK : TSCOPE_STOP_RWLOCK;
  static constexpr bool is_shared = IsShared;
  static int try_lock(pthread_rwlock_t* lock) {
    return (IsShared ? next_pthread_rwlock_tryrdlock : next_pthread_rwlock_trywrlock).get()(lock);
  }
};

template <class Kind, class Signature, class Lock, class... Rest>
[[gnu::noinline]] int wait_for(lock_attempt attempt, const void* caller,
                               next_function<Signature>& next, Lock* lock, Rest... rest) {
  int result = 0;
  if (Kind::reason == TSCOPE_STOP_LOCK && attempt.begin_quiet_wait()) {
    result = calling(for_lock, caller, next, lock, rest...);
  } else if (!has_context() || is_our_wait(caller)) {
    return next.get()(lock, rest...);
  } else {
    if constexpr (requires { is_for_processes(lock); })
      if (is_for_processes(lock)) note_shared_lock(lock, false);
    attempt.begin_logged_wait();
    result = waiting(Kind::reason, caller, next, lock, rest...);
  }
  if (result == 0) attempt.succeed(Kind::is_shared);
  return result;
}

template <class Kind, class Signature, class Lock, class... Rest>
[[gnu::always_inline]] inline int take(const void* caller, next_function<Signature>& next,
                                       Lock* lock, Rest... rest) {
  if (!is_valid_deadline(rest...)) return next.get()(lock, rest...);
  const lock_attempt attempt(lock, caller);
  int result = Kind::try_lock(lock);
  if (result == EBUSY) [[unlikely]]
    return wait_for<Kind>(attempt, caller, next, lock, rest...);
  if (result == free_but_untaken) [[unlikely]]
    result = next.get()(lock, rest...);
  if (result == 0 && !is_inner_hold(lock)) attempt.succeed(Kind::is_shared);
  return result;
}

/// In glibc, the lowest bit says that a thread is running the function.
bool is_in_progress(const int* once) {
  return (static_cast<unsigned>(__atomic_load_n(once, __ATOMIC_RELAXED)) & 1U) != 0;
}

} // namespace

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_LOCK(kind, name, parameters, ...)                                                \
  INTERPOSE(int, name, parameters) {                                                               \
    return take<kind>(CALLER, next_##name, __VA_ARGS__);                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
INTERPOSE_LOCK(posix_mutex, pthread_mutex_lock, (pthread_mutex_t* lock), lock)
INTERPOSE_LOCK(posix_mutex, pthread_mutex_timedlock,
               (pthread_mutex_t* lock, const timespec* until), lock, until)
INTERPOSE_LOCK(posix_mutex, pthread_mutex_clocklock,
               (pthread_mutex_t* lock, clockid_t clock, const timespec* until), lock, clock, until)
INTERPOSE_LOCK(c11_mutex, mtx_lock, (pthread_mutex_t* lock), lock)
INTERPOSE_LOCK(c11_mutex, mtx_timedlock, (pthread_mutex_t* lock, const timespec* until), lock, until)
INTERPOSE_LOCK(spin_lock, pthread_spin_lock, (pthread_spinlock_t* lock), lock)

INTERPOSE_LOCK(rwlock_side<true>, pthread_rwlock_rdlock, (pthread_rwlock_t* lock), lock)
INTERPOSE_LOCK(rwlock_side<false>, pthread_rwlock_wrlock, (pthread_rwlock_t* lock), lock)
INTERPOSE_LOCK(rwlock_side<true>, pthread_rwlock_timedrdlock,
               (pthread_rwlock_t* lock, const timespec* until), lock, until)
INTERPOSE_LOCK(rwlock_side<false>, pthread_rwlock_timedwrlock,
               (pthread_rwlock_t* lock, const timespec* until), lock, until)
INTERPOSE_LOCK(rwlock_side<true>, pthread_rwlock_clockrdlock,
               (pthread_rwlock_t* lock, clockid_t clock, const timespec* until), lock, clock, until)
INTERPOSE_LOCK(rwlock_side<false>, pthread_rwlock_clockwrlock,
               (pthread_rwlock_t* lock, clockid_t clock, const timespec* until), lock, clock, until)

INTERPOSE_WAIT(LOCK, is_in_progress(once), int, pthread_once, (int* once, void (*body)()), (once, body))
INTERPOSE_WAIT(LOCK, is_in_progress(once), void, call_once, (int* once, void (*body)()), (once, body))
// clang-format on
