#pragma once

#include "trace/shared/shared_state.hpp"

#include <bit>

namespace tscope::trace {

/// The engines that have logged causes of some later event. A shared timestamp would move between
/// their caches at every cause, but each engine writes this at most once.
struct engine_set {
  std::uint64_t bits; ///< by number, modulo 64; accessed atomically

  /// Whether its bit is new.
  bool add(std::uint16_t engine) {
    const std::uint64_t bit = std::uint64_t{1} << engine % 64U;
    const std::atomic_ref shared(bits);
    if ((shared.load(std::memory_order_relaxed) & bit) != 0) return false;
    shared.fetch_or(bit, std::memory_order_relaxed);
    return true;
  }

  [[nodiscard]] bool is_empty() {
    return std::atomic_ref(bits).load(std::memory_order_relaxed) == 0;
  }

  [[nodiscard]] bool may_have_other_than(std::uint16_t own) {
    const std::uint64_t own_bit = std::uint64_t{1} << own % 64U;
    const bool shares_bit = own >= 64 || channels[own + 64U] != nullptr;
    return shares_bit || (std::atomic_ref(bits).load(std::memory_order_relaxed) & ~own_bit) != 0;
  }

  /// The time of their latest event, leaving out engine `own`. The program's own synchronisation
  /// has made the causes visible.
  [[nodiscard]] std::uint64_t latest_time(std::uint16_t own) {
    std::uint64_t latest = 0;
    for (std::uint64_t left = std::atomic_ref(bits).load(std::memory_order_relaxed); left != 0;
         left &= left - 1)
      for (auto number = static_cast<std::size_t>(std::countr_zero(left)); number < max_engines;
           number += 64)
        if (const channel* other = channels[number];
            other != nullptr && number != own && other->log == tracer.log)
          latest = std::max(latest, other->last_time.load(std::memory_order_relaxed));
    return latest;
  }
};

} // namespace tscope::trace
