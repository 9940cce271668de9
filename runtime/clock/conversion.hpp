// From ticks to nanoseconds: a line whose slope is refined against the system clock, without a
// jump.
#pragma once

#include <cstdint>

namespace tscope::clock {

/// The counter and the system clock, read together.
struct sample {
  std::uint64_t ticks = 0;
  std::uint64_t system_ns = 0;
  std::uint64_t uncertainty_ticks = 0;
};

struct line {
  static constexpr unsigned fraction_bits = 32;

  std::uint64_t ticks = 0;
  std::uint64_t ns = 0;
  std::uint64_t slope = std::uint64_t{1} << fraction_bits; ///< nanoseconds per tick

  /// Never less than zero.
  [[nodiscard]] std::uint64_t at(std::uint64_t when) const;
  [[nodiscard]] std::uint64_t ticks_in(std::uint64_t duration_ns) const {
    return (duration_ns << fraction_bits) / slope;
  }
};

class conversion {
public:
  conversion() = default;
  /// Time zero is at `first`.
  conversion(const sample& first, const sample& second);

  /// Bends the line at `now`, so that it meets the system clock again in about a second.
  void refine(const sample& now);

  [[nodiscard]] const line& current() const { return line_; }
  [[nodiscard]] std::uint64_t ticks_per_second() const;

private:
  line line_;
  double ns_per_tick_ = 1;
  sample anchor_; ///< the rate is measured from here
  std::uint64_t anchor_ns_ = 0;
  sample latest_;
};

} // namespace tscope::clock
