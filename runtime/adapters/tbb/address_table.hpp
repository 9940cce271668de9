#pragma once

#include "format/hash.hpp"

#include <array>
#include <atomic>
#include <ctime>

#include <sys/syscall.h>
#include <unistd.h>

namespace tscope::adapters::tbb {

/// A real-time thread's yield lets no thread of a lower priority run.
inline void give_way(unsigned tries) {
  constexpr timespec moment{0, 1000};
  tries % 64 != 0 ? syscall(SYS_sched_yield) : syscall(SYS_nanosleep, &moment, nullptr);
}

/// Entries by their `address`, chained through their `next`. Each bucket is its own lock, so
/// threads that make and take their own entries share nothing.
template <class Entry, unsigned Bits> class address_table {
public:
  /// Calls `change` with the link to the newest entry for the address, or to null at the end of its
  /// chain.
  template <class Change> void at(const void* address, Change change) {
    std::atomic<Entry*>& bucket = bucket_of(address);
    Entry* first = lock(bucket);
    Entry** link = &first;
    while (*link != nullptr && (*link)->address != address) link = &(*link)->next;
    change(*link);
    bucket.store(first, std::memory_order_release);
  }

  void add(Entry& fresh) {
    std::atomic<Entry*>& bucket = bucket_of(fresh.address);
    fresh.next = lock(bucket);
    bucket.store(&fresh, std::memory_order_release);
  }

  /// Null if there is none.
  Entry* take(const void* address) {
    Entry* found = nullptr;
    if (bucket_of(address).load(std::memory_order_relaxed) != nullptr)
      at(address, [&found](Entry*& link) {
        if ((found = link) != nullptr) link = found->next;
      });
    return found;
  }

  /// In a forked child, where a thread that held a lock does not exist.
  void clear() {
    for (std::atomic<Entry*>& each : buckets_)
      if (each != nullptr) each = nullptr;
  }

private:
  std::atomic<Entry*>& bucket_of(const void* address) {
    return buckets_[hash_of(reinterpret_cast<std::uintptr_t>(address)) >> (64 - Bits)];
  }

  Entry* lock(std::atomic<Entry*>& bucket) {
    auto* const locked = reinterpret_cast<Entry*>(this);
    for (unsigned tries = 0;; give_way(++tries))
      if (Entry* first = bucket.exchange(locked, std::memory_order_acquire); first != locked)
        return first;
  }

  std::array<std::atomic<Entry*>, std::size_t{1} << Bits> buckets_{};
};

} // namespace tscope::adapters::tbb
