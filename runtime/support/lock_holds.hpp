// Timing the holds of contended locks, for trace.h and for the adapters.
#pragma once

#include "format/hash.hpp"

#include <array>
#include <atomic>
#include <cstdint>

namespace tscope {

/// Zeros until a thread first waits for the lock. All accesses are relaxed: a race costs one
/// figure.
struct [[gnu::may_alias]] contended_lock {
  std::atomic<std::uint64_t> id{0};
  /// In ticks. The present hold began no later, if a release is due.
  std::atomic<std::uint64_t> wanted_since{0};
  /// One for each logged wait, so that the log has who ended it.
  std::atomic<std::uint32_t> releases_due{0};

  [[nodiscard]] bool is_wanted() const { return releases_due.load(std::memory_order_relaxed) != 0; }
};

/// Times are in ticks.
struct ended_hold {
  std::uint32_t site = 0;
  /// How many holds it stands for, or 0 if it was not timed.
  std::uint32_t weight = 0;
  std::uint64_t began = 0;
  std::uint64_t ended = 0;
  /// Before it began, if that wait is no event.
  std::uint64_t waited = 0;
  bool is_shared = false;
};

/// Reading the clock takes longer than the holds of a hot lock do. So at a place whose holds have
/// been very short, a thread times ever fewer, chosen at random.
class hold_sampling {
public:
  /// For the next hold at this place.
  [[gnu::always_inline]] std::uint32_t weight_at(std::uint64_t place) {
    entry& known = entry_for(place);
    if (known.place != static_cast<std::uint32_t>(place)) [[unlikely]]
      known = {static_cast<std::uint32_t>(place)};
    if (known.to_skip == 0) [[unlikely]]
      return known.skipped + 1U;
    --known.to_skip;
    return 0;
  }

  /// After one that was timed.
  void note(std::uint64_t place, bool was_very_short) {
    constexpr unsigned longest_period = 256;
    constexpr unsigned holds_to_double = 16;
    entry& known = entry_for(place);
    if (!was_very_short)
      known = {known.place};
    else if (++known.short_in_a_row % holds_to_double == 0 && known.period < longest_period)
      known.period *= 2;
    random_ = random_ * 1664525 + 1013904223;
    known.skipped = known.to_skip =
        static_cast<std::uint16_t>((random_ >> 16U) % (2U * known.period - 1));
  }

private:
  struct entry {
    std::uint32_t place = 0;
    std::uint16_t to_skip = 0;
    std::uint16_t skipped = 0;
    std::uint16_t period = 1;
    std::uint16_t short_in_a_row = 0;
  };

  entry& entry_for(std::uint64_t place) { return entries_[hash_of(place) >> 59U]; }

  std::array<entry, 32> entries_{};
  std::uint32_t random_ = 0;
};

} // namespace tscope
