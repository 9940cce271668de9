// What an engine has folded since the log last heard of it, by site.
#pragma once

#include "format/encoder.hpp"
#include "trace/shared/duration_sums.hpp"

namespace tscope::trace {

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
  site_sums& find(std::uint32_t site);

  std::array<std::uint32_t, slot_count> sites_{}; ///< plus 1, or 0 for a free slot
  std::array<std::uint8_t, max_sites> used_slots_{};
  std::size_t used_ = 0;
  std::array<unset<site_sums>, slot_count> slots_;
};

} // namespace tscope::trace
