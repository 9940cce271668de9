// From ticks to nanoseconds: a line whose slope is refined against the system clock, without a
// jump.
#pragma once

#include "clock/counter.hpp"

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
};

/// A `line` in the form that takes the fewest instructions: one multiplication and one addition.
class quick_line {
public:
  quick_line() = default;
  explicit quick_line(const line& exact)
      : factor_(exact.slope << (64 - line::fraction_bits - scale_bits)) {
    offset_ = exact.ns - at(exact.ticks); // NOLINT(cppcoreguidelines-prefer-member-initializer)
  }

  /// The scaling may wrap round, after years. The result then jumps, as if the counter had.
  [[nodiscard]] std::uint64_t at(std::uint64_t ticks) const {
    return at_scaled(ticks << scale_bits);
  }
  [[nodiscard, gnu::always_inline]] std::uint64_t now() const {
    return at_scaled(read_shifted_counter<scale_bits>());
  }

  /// Whether the counter is fast enough for this form.
  static bool can_hold(const line& exact) {
    return exact.slope >> (line::fraction_bits + scale_bits) == 0;
  }

private:
#ifdef __x86_64__
  static constexpr unsigned scale_bits = 3; ///< from 125 MHz
#else
  static constexpr unsigned scale_bits = 10; ///< from 1 MHz
#endif

  [[nodiscard, gnu::always_inline]] std::uint64_t at_scaled(std::uint64_t scaled) const {
    __extension__ using wide = unsigned __int128;
    return static_cast<std::uint64_t>(wide{scaled} * factor_ >> 64U) + offset_;
  }

  std::uint64_t factor_ = 0;
  std::uint64_t offset_ = 0;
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
