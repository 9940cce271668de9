#include "adapters/pthread/held_locks.hpp"

#include "adapters/common/call_sites.hpp"
#include "adapters/pthread/channels.hpp"
#include "adapters/pthread/threads.hpp"

#include <algorithm>

namespace tscope::adapters {

constinit std::array<lock_record, 4096> lock_records{};
[[gnu::tls_model("initial-exec")]] constinit thread_local own_locks thread_locks;

namespace {

timed_hold* timed_hold_of(const volatile void* lock) {
  const auto open = std::span(thread_locks.timed).first(thread_locks.timed_count);
  const auto found = std::ranges::find(open, lock, &timed_hold::lock);
  return found != open.end() ? &*found : nullptr;
}

/// Only the call that took the lock is known, if that. Should it be in a wrapper, the release's
/// callers stand in for its own.
tscope_site site_of_untimed(const volatile void* lock, call_chain releasing) {
  const own_locks::taken& latest = thread_locks.latest_like(lock);
  if (latest.lock != lock) return site_of(releasing);
  releasing.size = std::min(releasing.size + 1, releasing.calls.size());
  std::ranges::rotate(releasing.calls, releasing.calls.end() - 1);
  releasing.calls.front() = latest.caller;
  return site_of(releasing);
}

} // namespace

static lock_record& take_record(const volatile void* lock) {
  lock_record& record = record_for(lock);
  if (!is_contended(lock)) {
    record.releases_due.store(0, std::memory_order_relaxed);
    record.id_in_log.store(id_of_lock(lock), std::memory_order_relaxed);
    record.id.store(id_of_lock(lock), std::memory_order_relaxed);
  }
  return record;
}

bool want_lock(const volatile void* lock) {
  lock_record& record = take_record(lock);
  const deferred_cancellation not_now;
  return for_adapters::want_lock(record, record.id_in_log.load(std::memory_order_relaxed));
}

void note_shared_lock(const volatile void* lock, bool is_release) {
  const channel_key key = key_of_memory(lock);
  if (key == 0) return;
  lock_record& record = take_record(lock);
  record.id_in_log.store(key | shared_lock_bit, std::memory_order_relaxed);
  if (!is_release) return;
  // Another process may have made the releases that this one's waits left due.
  record.wanted_since.store(for_adapters::ticks(), std::memory_order_relaxed);
  record.releases_due.store(1, std::memory_order_relaxed);
}

bool lock_attempt::prepare_timing(const volatile void* lock, const void* caller) {
  // A thread may hold the reading side of a lock several times.
  if (!has_context() || thread_locks.timed_count == thread_locks.timed.size() ||
      timed_hold_of(lock) != nullptr)
    return false;
  thread_locks.timed[thread_locks.timed_count].chain = chain_from(caller);
  return true;
}

void lock_attempt::begin_timing(const volatile void* lock, ended_hold figures) {
  if (thread_locks.timed_count == thread_locks.timed.size()) return;
  timed_hold& fresh = thread_locks.timed[thread_locks.timed_count++];
  fresh.lock = lock;
  fresh.figures = figures;
  fresh.figures.began = for_adapters::ticks();
}

[[gnu::noinline]] void report_hold(const volatile void* lock, const void* caller) {
  timed_hold* const timed = timed_hold_of(lock);
  if (timed == nullptr && !record_for(lock).is_wanted()) return;
  const std::uint64_t now = for_adapters::ticks();
  if (has_context() && is_contended(lock)) {
    const deferred_cancellation not_now;
    ended_hold figures = timed != nullptr ? timed->figures : ended_hold{};
    figures.ended = now;
    if (figures.waited != 0) figures.waited = figures.began - figures.waited;
    const call_chain releasing = chain_from(caller);
    figures.site =
        timed != nullptr ? site_of_hold(timed->chain, releasing) : site_of_untimed(lock, releasing);
    const bool was_very_short = for_adapters::end_hold(
        record_for(lock), record_for(lock).id_in_log.load(std::memory_order_relaxed), figures);
    if (timed != nullptr)
      thread_locks.sampling.note(reinterpret_cast<std::uintptr_t>(timed->chain.calls.front()),
                                 was_very_short);
  }
  if (timed != nullptr) *timed = thread_locks.timed[--thread_locks.timed_count];
}

void forget_locks_of_parent() {
  for (lock_record& each : lock_records) {
    if (each.id.load(std::memory_order_relaxed) == 0) continue;
    each.id = 0;
    each.releases_due = 0;
  }
}

} // namespace tscope::adapters
