// The speedup on some number of cores, and how far off it could be for what the log lacks.
#pragma once

#include "analysis/forecast/forecast.hpp"
#include "analysis/forecast/replayed_run.hpp"
#include "analysis/forecast/slowed_work.hpp"

namespace tscope::eventlog {

/// The run's own figures, or those of a what-if.
struct speedup_bounds {
  double work;
  double span;
  double under_one_lock;
  /// What no number of cores can take less than, with these threads.
  double least_time;
};

class range_finder {
public:
  /// It gives the forecast its `replayed` time and its `doubts`. The run must outlive it.
  range_finder(replayed_run& replayed, forecast& ahead, slowed_work slowed);

  /// For the work as it is.
  expectation expect(unsigned cores);

  /// `time` is what replay takes for these amounts.
  expectation expect(const replayed_run::timing& takes, unsigned cores, double time,
                     const speedup_bounds& known);

  [[nodiscard]] replayed_run::timing at_best(replayed_run::timing takes) const;

private:
  [[nodiscard]] replayed_run::timing at_worst(replayed_run::timing takes) const;
  [[nodiscard]] bool matters(double time) const;
  void compare_with_run(forecast& ahead);
  void doubt_waits(forecast& ahead) const;
  void doubt_queues(forecast& ahead);
  void doubt_log(forecast& ahead);
  void doubt_slowed_work(forecast& ahead) const;
  /// The speedup if that work gains nothing beyond this run's threads, and costs one thread as
  /// little as it can.
  [[nodiscard]] double if_slowed(double work, double time, unsigned cores) const;
  [[nodiscard]] bool is_too_slowed_to_tell(unsigned cores) const;

  replayed_run* replayed_;
  const run_figures* run_;
  slowed_work slowed_;
  /// By these factors, replay on the run's own cores is too quick or too slow.
  double too_quick_ = 1;
  double too_slow_ = 1;
  double unexplained_ = 0;
  double unproven_ = 0;
  double unreplayed_work_ = 0;
  bool shares_a_queue_ = false;
  bool may_keep_teams_small_ = false;
};

} // namespace tscope::eventlog
