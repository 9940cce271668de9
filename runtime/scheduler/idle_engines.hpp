// Sleeping without losing a wake-up.
//
// A sleeper announces itself and then looks for work once more. A waker makes work visible and then
// looks for sleepers. All these steps are seq_cst, so at least one side sees the other: either the
// sleeper finds the work, or the waker finds the sleeper. A waker clears the flag of the engine
// that it picks, so a second waker picks another. An engine may be woken for one piece of work and
// take another, so whoever takes work and sees more passes the wake-up on.
//
// A waker lowers the count of sleepers after it clears a flag, so that count can be too high. That
// is harmless for waking, but cannot show that all engines are idle. For that, each engine counts
// itself in and out of `sleep`.
#pragma once

#include "support/futex.hpp"

#include <vector>

namespace tscope::detail {

class idle_engines {
public:
  explicit idle_engines(unsigned engines) : flags_(engines) {}

  /// Sleeps until woken, unless `has_reason_to_stay_up()`. Calls `before_blocking` otherwise.
  template <class Reason, class Notice>
  void sleep(unsigned engine, Reason has_reason_to_stay_up, Notice before_blocking) {
    futex_word& asleep = flags_[engine].asleep;
    ++visits_;
    // The count comes first, so it is never less than the number of flags set.
    ++sleepers_;
    asleep = 1;
    if (has_reason_to_stay_up()) {
      if (clear_flag(engine)) --sleepers_;
    } else {
      before_blocking();
      while (asleep != 0) futex_wait(asleep, 1);
    }
    visits_ += one_departure - 1;
  }

  [[nodiscard]] bool any() const { return sleepers_ != 0; }
  [[nodiscard]] bool all() const { return visits_ % one_departure == flags_.size(); }

  /// Whether `holds()`, with every engine inside `sleep` from before that call until after it.
  template <class Condition> bool all_stay_while(Condition holds) const {
    const std::uint64_t before = visits_;
    return before % one_departure == flags_.size() && holds() && visits_ == before;
  }

  /// Says whether the engine was asleep.
  bool wake(unsigned engine) {
    if (!clear_flag(engine)) return false;
    finish_waking(engine);
    return true;
  }

  [[gnu::noinline]] void wake_one() {
    for (unsigned engine = 0; engine < flags_.size() && any(); ++engine)
      if (wake(engine)) return;
  }

  /// The two steps of `wake`. The second is due if the first gives true.
  bool clear_flag(unsigned engine) {
    futex_word& asleep = flags_[engine].asleep;
    return asleep != 0 && asleep.exchange(0) != 0;
  }
  void finish_waking(unsigned engine) {
    --sleepers_;
    futex_wake_all(&flags_[engine].asleep);
  }

private:
  static constexpr std::uint64_t one_departure = std::uint64_t{1} << 32U;

  struct alignas(cache_line) flag {
    futex_word asleep{0};
  };

  alignas(cache_line) std::atomic<unsigned> sleepers_{0};
  /// The engines inside `sleep` in the low half, and how often one has left in the high half.
  std::atomic<std::uint64_t> visits_{0};
  std::vector<flag> flags_;
};

} // namespace tscope::detail
