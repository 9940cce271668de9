#pragma once

#include "clock/timebase.hpp"
#include "format/schema.hpp"

#include <optional>

namespace tscope::trace {

/// A call that is shorter is no event, and less time off the CPU is not shown.
inline constexpr std::uint64_t shortest_wait_ns = 20'000;

struct blocking_call {
  std::uint64_t duration;
  std::uint32_t site;
  eventlog::stop_status status;
  eventlog::stop_detail detail;
};

/// The call that may block, and that an engine's thread is in. The engine stores `began` with
/// release after `what`.
struct call_note {
  std::atomic<std::uint64_t> began{0}; ///< in ticks, or 0 outside such calls
  std::atomic<std::uint64_t> what{0};

  /// With its duration so far.
  [[nodiscard]] std::optional<blocking_call> read(const clock::timebase& time) const {
    const std::uint64_t start = began.load(std::memory_order_acquire);
    const std::uint64_t packed = what.load(std::memory_order_acquire);
    if (start == 0 || start != began.load(std::memory_order_relaxed)) return std::nullopt;
    const clock::line since_start{start, 0, time.current_line().slope};
    return blocking_call{since_start.at(time.ticks()), static_cast<std::uint32_t>(packed >> 32U),
                         static_cast<eventlog::stop_status>(packed >> 8U & 0xffU),
                         static_cast<eventlog::stop_detail>(packed & 0xffU)};
  }
};

} // namespace tscope::trace
