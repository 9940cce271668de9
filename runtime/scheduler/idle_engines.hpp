// Searching for work, and sleeping without losing a wake-up.
//
// A waker makes work visible, and then wakes a sleeper unless an engine is searching. A searcher
// counts itself out, and then looks for work once more: as its last look before it sleeps, or to
// pass the wake-up on if it has found some. A sleeper announces itself before that. All these steps
// are seq_cst, so the waker finds a sleeper, or the last searcher finds the work.
//
// A waker clears the flag of the engine that it picks, so a second waker picks another. It then
// corrects the counts for that engine. Until it has, there seem to be too many sleepers and too few
// searchers. That is harmless for waking, but cannot show that all engines are idle. For that, each
// engine counts itself in and out of `sleep`.
#pragma once

#include "support/futex.hpp"

#include <vector>

namespace tscope::detail {

class idle_engines {
public:
  explicit idle_engines(unsigned engines) : flags_(engines) {}

  void begin_search() { ++searchers_; }
  /// Whoever has found work must then see to `wants_waking`.
  void end_search() { --searchers_; }

  /// During a search: sleeps until woken, unless `has_reason_to_stay_up()`. Calls `before_blocking`
  /// otherwise.
  template <class Reason, class Notice>
  void sleep(unsigned engine, Reason has_reason_to_stay_up, Notice before_blocking) {
    futex_word& asleep = flags_[engine].asleep;
    ++visits_;
    // The counts come first, so that a waker's corrections follow them.
    ++sleepers_;
    --searchers_;
    asleep = 1;
    if (has_reason_to_stay_up()) {
      if (clear_flag(engine)) count_as_searching();
    } else {
      before_blocking();
      while (asleep != 0) futex_wait(asleep, 1);
    }
    visits_ += one_departure - 1;
  }

  /// Whether an engine sleeps, and none would find new work by itself.
  [[nodiscard]] bool wants_waking() const { return any() && searchers_ <= 0; }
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

  /// After making work visible.
  void tell_of_work() {
    if (wants_waking()) wake_one();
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
    count_as_searching();
    futex_wake_all(&flags_[engine].asleep);
  }

private:
  static constexpr std::uint64_t one_departure = std::uint64_t{1} << 32U;

  struct alignas(cache_line) flag {
    futex_word asleep{0};
  };

  void count_as_searching() {
    ++searchers_;
    --sleepers_;
  }

  alignas(cache_line) std::atomic<unsigned> sleepers_{0};
  /// The engines inside `sleep` in the low half, and how often one has left in the high half.
  std::atomic<std::uint64_t> visits_{0};
  std::vector<flag> flags_;
  /// Apart, since it changes while nobody sleeps.
  alignas(cache_line) std::atomic<int> searchers_{0};
};

} // namespace tscope::detail
