// Sleeping on a word. Unlike mutexes and condition variables, these work in signal handlers and
// after fork.
#pragma once

#include "support/host_guard.hpp"

#include <atomic>
#include <chrono>
#include <climits>
#include <cstdint>

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace tscope {

inline constexpr std::size_t cache_line = 64;

using futex_word = std::atomic<std::uint32_t>;

/// Sleeps if `word` holds `expected`. It may return early, so callers look again.
inline void futex_wait(const futex_word& word, std::uint32_t expected) {
  const errno_guard keep_errno;
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, nullptr);
}

/// These two also work on a word that another process maps.
inline void shared_futex_wait_for(const futex_word& word, std::uint32_t expected,
                                  std::chrono::nanoseconds limit) {
  const timespec timeout{.tv_sec = limit.count() / std::nano::den,
                         .tv_nsec = limit.count() % std::nano::den};
  syscall(SYS_futex, &word, FUTEX_WAIT, expected, &timeout);
}

inline void shared_futex_wake_all(const futex_word* word) {
  syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

/// Uses only the address, so the word may already be gone.
inline void futex_wake_all(const futex_word* word) {
  syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX);
}

} // namespace tscope
