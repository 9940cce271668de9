// How a program scales, from runs on several numbers of cores. docs/ts-scale.md has the model.
#pragma once

#include "analysis/sweep/work_growth.hpp"

namespace tscope::eventlog {

/// By the number of cores, and in the order in which they were made.
using sweep_runs = std::map<unsigned, std::vector<run_reading>>;

struct loss {
  loss_kind kind;
  std::string name;
  double speedup_lost;
};

/// Speedups are against the runs on one core.
struct sweep_point {
  run_reading run;
  std::size_t runs = 0;
  /// By the clock, where the machine has that many cores.
  std::optional<estimate> measured{};
  /// The least and the greatest of its rounds.
  std::array<double, 2> spread{};
  /// From CPU time and replay, so other programs hardly change it.
  estimate expected{};
  /// What it could be untraced.
  double low = 0;
  double high = 0;
  /// On one core, at the speed that the machine had in this point's runs.
  double time_on_one = 0;
  /// They add up to the cores, less `speedup`.
  lost_times lost{};

  [[nodiscard]] unsigned cores() const { return run.cores; }
  [[nodiscard]] double speedup() const { return measured.value_or(expected).value; }
  [[nodiscard]] double time() const { return ratio(time_on_one, speedup()); }
  /// The greatest first.
  [[nodiscard]] std::vector<loss> losses() const;
  [[nodiscard]] double speedup_lost_to(loss_kind kind) const;
};

struct sweep {
  /// The first is for one core.
  std::vector<sweep_point> points;
  /// Of the most cores that were measured, and of those that the repairs are for.
  std::size_t widest_measured = 0;
  std::size_t focus = 0;
  std::vector<repair> repairs;
  std::string verdict;
  /// Why the forecasts have their ranges, and what else to know.
  std::vector<std::string> notes;

  /// As the clock would show it.
  [[nodiscard]] double elapsed_at(const sweep_point& point) const {
    return ratio(points.front().run.elapsed.value, point.speedup());
  }
  [[nodiscard]] const sweep_point* at(unsigned cores) const;
};

/// It needs runs on 1 core, and replay of all. The repairs are for `focus`, or else the most cores.
sweep sweep_of(const sweep_runs& runs, std::optional<unsigned> focus);

/// The median of each round's own speedup, and the least and greatest.
struct measured_speedup {
  estimate median;
  std::array<double, 2> spread;
};

measured_speedup speedup_between(std::span<const run_reading> on_one,
                                 std::span<const run_reading> on_more);

} // namespace tscope::eventlog
