#pragma once

#include "support/futex.hpp"

namespace tscope {

/// A mutex for rare work, which a forked child can open whoever held it.
class futex_lock {
public:
  void lock() {
    if (try_lock()) return;
    while (state_.exchange(contended) != unlocked) futex_wait(state_, contended);
  }

  bool try_lock() {
    std::uint32_t expected = unlocked;
    return state_.compare_exchange_strong(expected, locked);
  }

  void unlock() {
    if (state_.exchange(unlocked) == contended) futex_wake_all(&state_);
  }

private:
  static constexpr std::uint32_t unlocked = 0;
  static constexpr std::uint32_t locked = 1;
  static constexpr std::uint32_t contended = 2;

  futex_word state_{unlocked};
};

} // namespace tscope
