#pragma once

#include "clock/timebase.hpp"
#include "support/fixed_text.hpp"

#include <cstdint>

namespace tscope::trace {

inline constexpr std::uint32_t max_chunks = 64;
/// A smaller chunk would be mostly reminders.
inline constexpr std::uint64_t least_ring_size = 64 << 10U;
inline constexpr std::uint64_t max_grain = 100'000'000;

/// What the TSCOPE_* variables ask of the tracer. They are read once, when the first log starts.
struct settings {
  std::uint32_t classes = 0;
  clock::preference clock = clock::preference::automatic;
  std::uint32_t chunk_count = 0;
  std::uint32_t chunk_size = 0; ///< with its header
  std::uint64_t max_size = 0;   ///< 0 for no limit
  std::uint64_t grain = 0;      ///< 0 for no folding
  std::uint32_t sample_hz = 0;
  /// The first number of OMP_NUM_THREADS, or 0. It is only logged.
  std::uint32_t openmp_threads = 0;
  /// Likewise, what ts-record has told the program of its CPUs.
  std::uint32_t as_cpus = 0;
  bool refuses_samples = false;
  bool drop_when_full = false;
  bool overwrite_when_full = false;
  bool wants_switches = false;
  bool wants_wakers = false;
  bool keeps_all_arguments = false;
  bool pin_threads = false;
  bool handle_signals = false;

  static settings from_environment();

  /// `classes`, as TSCOPE_EVENTS would give them.
  [[nodiscard]] fixed_text<64> class_list() const;
};

} // namespace tscope::trace
