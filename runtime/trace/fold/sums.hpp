// What an engine has folded since the log last heard of it, by site.
#pragma once

#include "format/encoder.hpp"

#include <bit>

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

  void include(const duration_sums& more) {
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
    const auto shift = static_cast<std::size_t>(std::bit_width(duration >> StepBits | 1U)) - 1;
    ++counts[((shift << StepBits) + (duration >> shift)) % counts.size()];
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

struct site_sums {
  /// How many of its conjunctions and scopes are open and held.
  std::uint32_t open_conjunctions = 0;
  std::uint32_t open_scopes = 0;
  bool is_of_team = false;

  std::uint64_t own_work = 0;
  std::uint64_t own_in_scope = 0;
  std::uint64_t sparks = 0;
  std::uint64_t as_spark = 0;
  std::uint64_t blocked = 0;
  std::uint64_t until_join = 0;
  outermost_sums outermost_conjunctions;
  outermost_sums outermost_scopes;
  duration_sums conjunctions;
  duration_sums conjuncts;
  duration_sums scopes;
  duration_sums lock_waits;
  histogram<0> conjunct_sizes;
  histogram<3> scope_durations;
};

struct engine_sums {
  std::uint64_t runs = 0;
  std::uint64_t tasks = 0;
  std::uint64_t taken_back = 0;
  std::uint64_t overflowed = 0;
  std::uint64_t scopes = 0;
  /// Those whose end another thread caused, as far as anyone knows.
  std::uint64_t unexplained_waits = 0;
  std::uint64_t in_unknown_waits = 0;

  bool operator==(const engine_sums&) const = default;
};

class fold_sums {
  static constexpr std::size_t slot_count = 256;

public:
  static constexpr std::size_t max_sites = slot_count * 3 / 4;
  /// Of what `encode_outermost` and `encode_all` write together.
  static constexpr std::size_t max_size = max_sites * 2900;

  [[nodiscard]] bool is_full() const { return used_ == max_sites; }

  /// Unless it is full.
  [[gnu::always_inline]] site_sums& of(std::uint32_t site) {
    const std::size_t slot = site % slot_count;
    return sites_[slot] == site + 1 ? slots_[slot].sums : find(site);
  }

  /// Nothing is held any more.
  char* encode_outermost(char* at, std::uint64_t time);
  /// After `encode_outermost`. It forgets all sites.
  char* encode_all(char* at, std::uint64_t time);

  engine_sums engine;

private:
  /// Left as it is until it is used, so that its pages stay untouched.
  union unset_sums {
    site_sums sums;
    unset_sums() {} // NOLINT(modernize-use-equals-default)
  };

  site_sums& find(std::uint32_t site);

  std::array<std::uint32_t, slot_count> sites_{}; ///< plus 1, or 0 for a free slot
  std::array<std::uint8_t, max_sites> used_slots_{};
  std::size_t used_ = 0;
  std::array<unset_sums, slot_count> slots_;
};

} // namespace tscope::trace
