#include "scheduler/waiters.hpp"

#include "format/hash.hpp"
#include "scheduler/pool.hpp"

namespace tscope::detail {
namespace {

/// Lives on the waiter's stack, so a waker must be done with it before the wake-up.
struct waiter {
  const void* address;
  const conjunction* inside;
  context* suspended; ///< null for a plain thread
  waiter* next = nullptr;
  futex_word is_woken{0};
};

struct alignas(cache_line) bucket {
  std::mutex mutex;
  waiter* first = nullptr;
};

constinit std::array<bucket, 256> buckets;

/// Guards every conjunction's `error`. Failures are rare.
constinit std::mutex failures_mutex;
/// Open conjunctions that have failed. While there are none, no waiter need walk its chain. A
/// failure is counted before any bucket is locked, and a waiter checks under its bucket's lock.
constinit std::atomic<unsigned> open_failures{0};

/// The threads that waited, or held a lock, do not exist in a forked child.
[[gnu::constructor]] void forget_waiters_at_fork() {
  pthread_atfork(nullptr, nullptr, [] {
    std::construct_at(&buckets);
    std::construct_at(&failures_mutex);
  });
}

bucket& bucket_of(const void* address) {
  return buckets[hash_of(address) >> 56U];
}

const conjunction* nearest_failed(const conjunction* innermost) {
  if (open_failures == 0) return nullptr;
  while (innermost != nullptr && !innermost->has_failed) innermost = innermost->parent;
  return innermost;
}

template <class Condition> void wake_those(bucket& among, Condition is_due) {
  waiter* due = nullptr;
  {
    const std::lock_guard lock(among.mutex);
    for (waiter** link = &among.first; *link != nullptr;) {
      waiter* each = *link;
      if (is_due(*each)) {
        *link = each->next;
        each->next = due;
        due = each;
      } else {
        link = &each->next;
      }
    }
  }
  while (due != nullptr) {
    waiter* each = std::exchange(due, due->next);
    if (each->suspended != nullptr) {
      each->suspended->owner().wake(*each->suspended);
    } else {
      each->is_woken = 1;
      futex_wake_all(&each->is_woken);
    }
  }
}

} // namespace

void wait_on(std::atomic<unsigned>& state, unsigned awaited, unsigned ready, bool is_traced) {
  waiter self{&state, innermost_conjunction(), this_thread.running};
  const auto enlist = [&] {
    bucket& home = bucket_of(&state);
    const std::lock_guard lock(home.mutex);
    if ((state.fetch_or(awaited) & ready) != 0 || nearest_failed(self.inside) != nullptr)
      return false;
    self.next = std::exchange(home.first, &self);
    return true;
  };
  if (self.suspended != nullptr) {
    self.suspended->suspend(TSCOPE_STOP_FUTURE, enlist);
  } else if (enlist()) {
    tscope_context blocked = is_traced ? TSCOPE_THREAD_BLOCK(TSCOPE_STOP_FUTURE) : tscope_context{};
    while (self.is_woken == 0) futex_wait(self.is_woken, 0);
    if (is_traced) TSCOPE_THREAD_UNBLOCK(blocked);
  }
}

void wake_waiters_on(const std::atomic<unsigned>* state) {
  wake_those(bucket_of(state), [state](const waiter& each) { return each.address == state; });
}

void record_failure(conjunction& open, unsigned conjunct, std::exception_ptr error) {
  {
    const std::lock_guard lock(failures_mutex);
    const bool is_first = !open.has_failed;
    if (is_first) std::construct_at(&open.error);
    if (is_first || conjunct < open.failed_conjunct) {
      // Swapped, so that the displaced exception is destroyed outside the lock.
      std::swap(open.error, error);
      open.failed_conjunct = conjunct;
    }
    if (!is_first) return;
    ++open_failures;
    open.has_failed = true;
  }
  for (bucket& each : buckets)
    wake_those(each, [](const waiter& one) { return nearest_failed(one.inside) != nullptr; });
}

std::exception_ptr take_failure(conjunction& ended) {
  --open_failures;
  return std::move(ended.error);
}

std::exception_ptr failure_around(const conjunction* innermost) {
  const conjunction* failed = nearest_failed(innermost);
  if (failed == nullptr) return nullptr;
  const std::lock_guard lock(failures_mutex);
  return failed->error;
}

} // namespace tscope::detail
