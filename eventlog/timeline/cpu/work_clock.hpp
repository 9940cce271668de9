// Turns the time for which the log shows an engine running into CPU time.
#pragma once

#include "model/time_window.hpp"
#include "timeline/cpu/curve.hpp"

#include <utility>

namespace tscope::eventlog {

/// A part of an engine's running time, from one reading of the kernel's totals to the next.
struct work_segment {
  /// In the engine's running time since the log began.
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  std::uint64_t work = 0;
  /// Of that, what it did in reads and writes that the log shows as waits, and their share of
  /// those.
  std::uint64_t in_transfers = 0;
  double share_of_transfers = 0;
};

/// Where no segment says otherwise, all running time is work.
class work_clock {
public:
  work_clock() = default;
  /// A list for each engine, in any order.
  explicit work_clock(std::vector<std::vector<work_segment>> segments);

  /// The work in the engine's next `length` of running time.
  [[gnu::always_inline]] std::uint64_t advance(std::uint16_t engine, std::uint64_t length) {
    if (engine >= lanes_.size()) return length;
    lane& its = lanes_[engine];
    its.ran += length;
    while (its.ran > its.present->to) [[unlikely]]
      ++its.present;
    const std::uint64_t worked = its.present->work_until(its.ran);
    return worked - std::exchange(its.worked, worked);
  }

  /// The work in a nanosecond of the engine's running time, at present.
  [[nodiscard]] double rate(std::uint16_t engine) const {
    return engine < lanes_.size() ? lanes_[engine].present->rate : 1;
  }

  [[nodiscard]] std::uint64_t at_present_rate(std::uint16_t engine, std::uint64_t length) const {
    return engine < lanes_.size() ? whole_number(rate(engine) * static_cast<double>(length))
                                  : length;
  }

  /// What `advance` would give.
  [[nodiscard]] std::uint64_t work_ahead(std::uint16_t engine, std::uint64_t length) const {
    return engine < lanes_.size() ? work_until(engine, lanes_[engine].ran + length) - worked(engine)
                                  : length;
  }

  /// How much of a read or write that has just ended was a wait.
  [[nodiscard]] std::uint64_t wait_in_transfer(std::uint16_t engine, std::uint64_t length) const;

  /// The engine's work so far, and when it had run for that long.
  [[nodiscard]] std::uint64_t worked(std::uint16_t engine) const { return lanes_[engine].worked; }
  [[nodiscard]] std::uint64_t work_until(std::uint16_t engine, std::uint64_t ran) const;

private:
  struct placed_segment : work_segment {
    std::uint64_t work_before = 0;
    double rate = 1;

    [[nodiscard]] std::uint64_t work_until(std::uint64_t ran) const {
      // The signed conversions are one instruction each.
      const double done = rate * static_cast<double>(static_cast<std::int64_t>(ran - from));
      return work_before +
             static_cast<std::uint64_t>(static_cast<std::int64_t>(std::clamp(done, 0.0, 0x1p62)));
    }
  };

  struct lane {
    /// They leave no gap, and the last has no end.
    std::vector<placed_segment> segments;
    const placed_segment* present = nullptr;
    std::uint64_t ran = 0;
    std::uint64_t worked = 0;
  };

  std::vector<lane> lanes_;
};

} // namespace tscope::eventlog
