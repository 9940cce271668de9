// The one clock that stamps every event of the process.
#pragma once

#include "clock/conversion.hpp"
#include "clock/counter.hpp"
#include "clock/cpu_offsets.hpp"

#include <array>
#include <atomic>

namespace tscope::clock {

enum class preference : std::uint8_t { automatic, counter, monotonic };

enum class source : std::uint8_t {
  monotonic,
  counter,        ///< every CPU agrees
  skewed_counter, ///< each reading is corrected by its CPU's offset
};

class timebase {
public:
  /// Takes about a millisecond. Nothing else may use this object meanwhile.
  void calibrate(preference wanted);

  /// For one thread at a time, while any others read.
  void refine();

  [[nodiscard]] source kind() const { return source_; }
  [[nodiscard]] std::string_view name() const {
    return source_ == source::monotonic ? "monotonic" : counter_name;
  }
  [[nodiscard]] std::span<const cpu_offset> offsets() const { return offsets_; }
  /// For the thread that refines.
  [[nodiscard]] std::uint64_t ticks_per_second() const { return conversion_.ticks_per_second(); }

  [[nodiscard]] std::uint64_t ticks() const {
    if (source_ == source::counter) return read_counter();
    if (source_ == source::monotonic) return system_nanoseconds();
    const counter_reading reading = read_counter_and_cpu();
    return reading.ticks - static_cast<std::uint64_t>(offsets_[reading.cpu].ticks);
  }

  [[nodiscard]] line current_line() const;

  /// Nanoseconds since calibration began.
  [[nodiscard]] std::uint64_t now() const { return current_line().at(ticks()); }

private:
  struct shared_line {
    std::atomic<std::uint64_t> ticks{0};
    std::atomic<std::uint64_t> ns{0};
    std::atomic<std::uint64_t> slope{0};
  };

  [[nodiscard]] sample take_sample() const;
  source survey_cpus();
  void measure_rate();
  void publish(const line& next);

  source source_ = source::monotonic;
  /// The refiner fills the line that is not in use and then moves `version_` on, so a reader never
  /// waits for it. A reader whose line was refilled meanwhile finds `version_` changed.
  std::atomic<std::uint32_t> version_{0};
  std::array<shared_line, 2> lines_{};
  conversion conversion_;
  std::array<cpu_offset, 4096> offsets_{}; ///< `rdtscp` has 12 bits for the CPU
};

} // namespace tscope::clock
