// Sleeping without losing a wake-up.
//
// A sleeper announces itself and then looks for work once more. A waker makes work visible and then
// looks for sleepers. All these steps are seq_cst, so at least one side sees the other: either the
// sleeper finds the work, or the waker finds the sleeper. A waker clears the flag of the engine
// that it picks, so a second waker picks another. An engine may be woken for one piece of work and
// take another, so whoever takes work and sees more passes the wake-up on.
#pragma once

#include "support/futex.hpp"

#include <vector>

namespace tscope::detail {

class idle_engines {
public:
  explicit idle_engines(unsigned engines) : beds_(engines) {}

  /// Sleeps until woken, unless `has_reason_to_stay_up()`. Calls `before_blocking` otherwise.
  template <class Reason, class Notice>
  void sleep(unsigned engine, Reason has_reason_to_stay_up, Notice before_blocking) {
    futex_word& asleep = beds_[engine].asleep;
    // The count comes first, so it is never less than the number of flags set.
    ++count_;
    asleep = 1;
    if (has_reason_to_stay_up()) {
      rouse(engine);
      return;
    }
    before_blocking();
    while (asleep != 0) futex_wait(asleep, 1);
  }

  [[nodiscard]] bool any() const { return count_ != 0; }
  [[nodiscard]] bool all() const { return count_ == beds_.size(); }

  bool wake(unsigned engine) {
    const bool was_asleep = rouse(engine);
    if (was_asleep) futex_wake_all(&beds_[engine].asleep);
    return was_asleep;
  }

  [[gnu::noinline]] void wake_one() {
    for (unsigned engine = 0; engine < beds_.size() && any(); ++engine)
      if (wake(engine)) return;
  }

private:
  struct alignas(cache_line) bed {
    futex_word asleep{0};
  };

  bool rouse(unsigned engine) {
    futex_word& asleep = beds_[engine].asleep;
    if (asleep == 0 || asleep.exchange(0) == 0) return false;
    --count_;
    return true;
  }

  alignas(cache_line) std::atomic<unsigned> count_{0};
  std::vector<bed> beds_;
};

} // namespace tscope::detail
