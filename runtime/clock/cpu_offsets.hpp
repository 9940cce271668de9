// How far each CPU's counter is from a reference CPU's, by Cristian's algorithm.
#pragma once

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

/// Of a CPU whose counter is `step` ahead of one that has `base`.
cpu_offset chained(const cpu_offset& base, const cpu_offset& step);

/// Fills the start of `room` with an evenly spread choice of `cpus`, from the first to the last.
/// Its size grows with their logarithm.
std::span<const std::uint16_t> spot_check_of(std::span<const std::uint16_t> cpus,
                                             std::span<std::uint16_t> room);

/// Fills `by_cpu` for `cpus`, with the first as the reference, and gives the number of rounds. In
/// each, every measured CPU measures one more. It runs on threads of its own, and leaves unmeasured
/// a CPU that it cannot get.
unsigned measure_offsets(std::span<const std::uint16_t> cpus, std::span<cpu_offset> by_cpu);

} // namespace tscope::clock
