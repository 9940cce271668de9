#pragma once

#include "futex.hpp"

namespace tscope {

/// A mutex for rare work, which a forked child can open whoever held it.
class futex_lock {
public:
  void lock() {
    while (held_.exchange(1) != 0) futex_wait(held_, 1);
  }
  bool try_lock() { return held_.exchange(1) == 0; }
  void unlock() {
    held_ = 0;
    futex_wake_all(&held_);
  }

private:
  futex_word held_{0};
};

} // namespace tscope
