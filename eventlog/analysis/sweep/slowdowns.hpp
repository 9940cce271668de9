// Prices the work that grew on the cores that were measured, and carries it on by its cause.
#pragma once

#include "analysis/sweep/reading.hpp"

namespace tscope::eventlog {

/// Of a run, in nanoseconds.
struct time_range {
  double shortest;
  double expected;
  double longest;
};

class slowdowns {
public:
  /// Typical runs on one core, and on the most that the machine has. They must outlive it.
  slowdowns(const run_reading& on_one, const run_reading& widest);

  /// Against one core. It is negative if more threads do less.
  [[nodiscard]] double growth_in(const run_reading& run) const;
  /// The part of that which goes to contention.
  [[nodiscard]] double contention_in(const run_reading& run) const;

  /// These two take what replay gives for a run that only spoke for its cores.
  [[nodiscard]] time_range with_contention(const run_reading& run, time_range times) const;
  [[nodiscard]] time_range with_memory(const run_reading& run, time_range times) const;

  [[nodiscard]] const contention_reading& contention() const { return contention_; }
  [[nodiscard]] bool has_contention() const { return contended_ > 0; }
  [[nodiscard]] const std::string& stream() const { return widest_->streaming_in; }
  [[nodiscard]] double streaming_share() const;

private:
  const run_reading* on_one_;
  const run_reading* widest_;
  /// On the measured cores.
  contention_reading contention_;
  double growth_;
  double contended_ = 0;
};

} // namespace tscope::eventlog
