// What folding keeps of the things that it leaves out.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>

namespace tscope::trace {

struct duration_sums {
  std::uint64_t count = 0;
  std::uint64_t total = 0;
  std::uint64_t least = ~std::uint64_t{0};
  std::uint64_t most = 0;
  std::uint64_t squares = 0;

  [[gnu::always_inline]] void add(std::uint64_t duration) {
    ++count;
    total += duration;
    least = std::min(least, duration);
    most = std::max(most, duration);
    squares += duration * duration;
  }

  [[gnu::always_inline]] void add_two(std::uint64_t one, std::uint64_t other) {
    const std::uint64_t lesser = std::min(one, other);
    include({2, one + other, lesser, one + other - lesser, one * one + other * other});
  }

  [[gnu::always_inline]] void include(const duration_sums& more) {
    count += more.count;
    total += more.total;
    least = std::min(least, more.least);
    most = std::max(most, more.most);
    squares += more.squares;
  }
};

/// With 2 to the power of `StepBits` buckets in each octave, up to two seconds.
template <unsigned StepBits> struct histogram {
  std::array<std::uint32_t, std::size_t{32} << StepBits> counts{};

  [[gnu::always_inline]] void add(std::uint64_t duration) {
    const auto top_bit = [](std::uint64_t bits) {
      return 63 ^ static_cast<std::size_t>(std::countl_zero(bits | 1U));
    };
    const std::size_t shift = top_bit(duration >> StepBits);
    // The same bucket, in fewer steps.
    if constexpr (StepBits == 0)
      ++counts[top_bit(2 * duration) % counts.size()];
    else
      ++counts[((shift << StepBits) + (duration >> shift)) % counts.size()];
  }

  void include(const histogram& more) {
    for (std::size_t bucket = 0; bucket < counts.size(); ++bucket)
      counts[bucket] += more.counts[bucket];
  }

  static std::uint64_t middle_of(std::size_t bucket) {
    const std::size_t shift = std::max<std::size_t>(bucket >> StepBits, 1) - 1;
    return ((bucket - (shift << StepBits)) << shift) + (std::uint64_t{1} << shift) / 2;
  }
};

/// Of the conjunctions or scopes that were inside no held one of their site. Only a reader knows
/// whether a written one is around them.
struct outermost_sums {
  std::uint64_t count = 0;
  std::uint64_t duration = 0;
  std::uint64_t work = 0;
  std::uint64_t span = 0;

  void include(const outermost_sums& more) {
    count += more.count;
    duration += more.duration;
    work += more.work;
    span += more.span;
  }
};

/// Left as it is until it is used, so that its pages stay untouched.
template <class Sums> union unset {
  Sums sums;
  unset() {} // NOLINT(modernize-use-equals-default)
};

} // namespace tscope::trace
