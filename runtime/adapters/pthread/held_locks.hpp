// Who holds the locks that threads have waited for. Other locks cost one look at a table.
//
// Whatever a hook does while a hot lock is held changes how hot it is. So most holds of such a lock
// go untimed, and take only a store and a few loads.
#pragma once

#include "adapters/common/call_chain.hpp"
#include "support/adapter_calls.hpp"

namespace tscope::adapters {

/// A lock may push another out, whose holds then go untimed until its next wait.
struct alignas(32) lock_record : contended_lock {
  /// It is not `id` for a lock that processes share.
  std::atomic<std::uint64_t> id_in_log{0};
};
[[gnu::visibility("hidden")]] extern constinit std::array<lock_record, 4096> lock_records;

inline std::uintptr_t id_of_lock(const volatile void* lock) {
  return reinterpret_cast<std::uintptr_t>(lock);
}

inline lock_record& record_for(const volatile void* lock) {
  return lock_records[hash_of(lock) >> 52U];
}

inline bool is_contended(const volatile void* lock) {
  return record_for(lock).id.load(std::memory_order_relaxed) == id_of_lock(lock);
}

struct timed_hold {
  const volatile void* lock = nullptr;
  ended_hold figures;
  call_chain chain;
};

struct own_locks {
  struct taken {
    const volatile void* lock = nullptr;
    const void* caller = nullptr;
  };

  /// The outermost contended one that the thread holds, which its samples note.
  std::atomic<std::uint64_t> held{0};
  std::size_t timed_count = 0;
  /// Logging each wait for a hot lock would hold the waiter back, and so ease the contention. So
  /// once waits come thick, this many more are events only if they last.
  unsigned quiet_waits_left = 0;
  /// Where it took its latest locks, should an untimed hold come to be waited for.
  std::array<taken, 4> latest{};
  hold_sampling sampling;
  std::array<timed_hold, 4> timed{};

  taken& latest_like(const volatile void* lock) { return latest[hash_of(lock) >> 62U]; }
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local own_locks thread_locks;

/// Before a wait. False if this thread has only just waited for the same lock.
bool want_lock(const volatile void* lock);

/// One attempt at a lock. It does what it can before the lock is held.
class lock_attempt {
public:
  [[gnu::always_inline]] lock_attempt(const volatile void* lock, const void* caller)
      : lock_(lock), caller_(caller) {

    if (is_contended(lock)) [[unlikely]]
      notice_contention();
  }

  /// The lock is taken. False if the wait is to be an event, however short.
  bool begin_quiet_wait() {
    if (thread_locks.quiet_waits_left == 0 || !is_contended(lock_)) return false;
    --thread_locks.quiet_waits_left;
    if (weight_ != 0) waiting_since_ = for_adapters::ticks();
    return true;
  }

  /// False if this thread has only just waited for the same lock.
  [[gnu::always_inline]] bool begin_logged_wait() {
    constexpr unsigned quiet_waits_in_a_row = 1000;
    const bool is_first = want_lock(lock_);
    if (!is_first) thread_locks.quiet_waits_left = quiet_waits_in_a_row;
    if (!is_contended_) notice_contention();
    return is_first;
  }

  [[gnu::always_inline]] void succeed(bool is_shared = false) const {
    thread_locks.latest_like(lock_) = {lock_, caller_};
    if (!is_contended_) [[likely]]
      return;
    if (thread_locks.held.load(std::memory_order_relaxed) == 0)
      thread_locks.held.store(id_of_lock(lock_), std::memory_order_relaxed);
    if (weight_ != 0) [[unlikely]]
      begin_timing(lock_, {.weight = weight_, .waited = waiting_since_, .is_shared = is_shared});
  }

private:
  [[gnu::always_inline]] void notice_contention() {
    is_contended_ = true;
    weight_ = thread_locks.sampling.weight_at(reinterpret_cast<std::uintptr_t>(caller_));
    if (weight_ != 0 && !prepare_timing(lock_, caller_)) [[unlikely]]
      weight_ = 0;
  }

  static bool prepare_timing(const volatile void* lock, const void* caller);
  /// `waited` has the time at which that began.
  static void begin_timing(const volatile void* lock, ended_hold figures);

  const volatile void* lock_;
  const void* caller_;
  bool is_contended_ = false;
  std::uint32_t weight_ = 0;
  std::uint64_t waiting_since_ = 0;
};

/// For a lock that the thread has just got.
[[gnu::always_inline]] inline void begin_hold(const volatile void* lock, const void* caller,
                                              bool is_shared = false) {
  lock_attempt(lock, caller).succeed(is_shared);
}

void report_hold(const volatile void* lock, const void* caller);

/// Before the release.
[[gnu::always_inline]] inline void end_hold(const volatile void* lock, const void* caller) {
  if (thread_locks.held.load(std::memory_order_relaxed) == id_of_lock(lock))
    thread_locks.held.store(0, std::memory_order_relaxed);
  if (thread_locks.timed_count != 0 || record_for(lock).is_wanted()) [[unlikely]]
    report_hold(lock, caller);
}

/// For one that may be in shared memory, before a wait, or before a release that another waits for.
void note_shared_lock(const volatile void* lock, bool is_release);

inline bool is_for_processes(const pthread_mutex_t* mutex) {
  constexpr int shared = 128;
  return (mutex->__data.__kind & shared) != 0;
}

inline bool is_for_processes(const pthread_rwlock_t* lock) {
  return lock->__data.__shared != 0;
}

/// As `end_hold`. Only the mutex itself tells that another process waits for it.
[[gnu::always_inline]] inline void end_hold_of(const pthread_mutex_t* mutex, const void* caller) {
  if (is_for_processes(mutex)) [[unlikely]] {
    // A robust one has its owner's id there, and the sign for waiters.
    const int state = __atomic_load_n(&mutex->__data.__lock, __ATOMIC_RELAXED);
    if (state == 2 || state < 0) note_shared_lock(mutex, true);
  }
  end_hold(mutex, caller);
}

void forget_locks_of_parent();

} // namespace tscope::adapters
