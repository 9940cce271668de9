// How far each CPU's counter is from a reference CPU's, by Cristian's algorithm.
#pragma once

#include "support/cpu_mask.hpp"

#include <cstdint>
#include <limits>
#include <span>

namespace tscope::clock {

struct cpu_offset {
  std::int64_t ticks = 0; ///< how far ahead of the reference
  std::uint64_t uncertainty = 0;
  bool measured = false;
};

/// Keeps the quickest round trip, since its reply had the least time to be late in.
class offset_estimate {
public:
  /// `sent` and `returned` are by the reference's counter, and `replied` by the other CPU's.
  void add_round_trip(std::uint64_t sent, std::uint64_t replied, std::uint64_t returned);

  /// An offset within half the round trip is noise, and counts as zero.
  [[nodiscard]] cpu_offset result() const;

private:
  std::uint64_t quickest_ = std::numeric_limits<std::uint64_t>::max();
  std::int64_t offset_ = 0;
};

/// Fills `by_cpu` for `cpus`, with the first as the reference. It runs on threads of its own, and
/// leaves unmeasured a CPU that it cannot get.
void measure_offsets(const cpu_mask& cpus, std::span<cpu_offset> by_cpu);

} // namespace tscope::clock
