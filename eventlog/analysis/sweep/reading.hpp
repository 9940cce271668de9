// What a sweep or a comparison keeps of a log, so that only one log is in memory at a time.
#pragma once

#include "analysis/findings/run_summary.hpp"
#include "analysis/forecast/losses.hpp"
#include "analysis/sweep/estimate.hpp"

#include <memory>

namespace tscope::eventlog {

/// Its kind, which is "function", "site" or "scope", and its name.
using code_part = std::pair<std::string_view, std::string>;

/// Replay on the reading's cores, with the work as it was.
struct replay_reading {
  estimate on_one;
  estimate speedup;
  double low = 0;
  double high = 0;
  lost_times idle;
  std::vector<std::string> doubts;
  best_repairs best;
};

/// The worst of the cache lines and hidden locks for which threads contend.
struct contention_reading {
  /// The CPU time at all of them.
  double time = 0;
  std::string name;
  /// The share of that on one line or lock, which only one core can have at a time.
  double at_one = 1;
  /// Where each writes its own element of an array, further threads use further lines.
  unsigned most_on_a_line = ~0U;
};

/// Times are nanoseconds.
struct run_reading {
  /// It speaks for that many. The program was told of `as_cpus`, and had `cpus`.
  unsigned cores = 0;
  unsigned as_cpus = 0;
  double cpus = 0;
  std::size_t engines = 0;
  std::int64_t most_alive = 0;
  double usable_engines = 0;
  /// The name of its file, in a sweep.
  std::string log;
  std::string command;
  /// Without its folder and its arguments.
  std::string program;
  /// Such as "4 threads and 2 CPUs".
  std::string width;

  estimate elapsed;
  /// The part of that before and after the program's own code.
  double untraced = 0;
  std::optional<estimate> work;
  std::optional<estimate> span;
  estimate spinning;
  std::string spinning_in;
  /// These three are parts of the work. The last two are with and without what spinning may
  /// explain.
  double brief_waits = 0;
  double in_kernel = 0;
  double work_in_kernel = 0;
  bool faults_fill_kernel = false;
  /// What other programs and the hypervisor took of its CPUs.
  double taken_by_others = 0;

  bool has_samples = false;
  /// With their spinning.
  std::map<code_part, estimate> parts;
  contention_reading contention;
  bool outgrows_caches = false;
  double streaming = 0;
  std::string streaming_in;

  std::optional<replay_reading> replayed;
  std::vector<finding> findings;
  /// What those point to.
  std::shared_ptr<std::deque<site>> places = std::make_shared<std::deque<site>>();

  [[nodiscard]] bool is_measured() const { return as_cpus == cores && cpus >= cores; }
  [[nodiscard]] estimate cpu_time() const { return work.value_or(estimate{}) + spinning; }
};

run_reading reading_of(const run_summary& run, unsigned cores);

/// One that stands for several runs of the same job, of which there must be at least one. All need
/// their replay.
run_reading typical_of(std::span<const run_reading> runs);

/// Splits the time that the cores have `lost`. What is `known` stays as it is, replay's idle time
/// explains what it can of the rest, and they add up.
lost_times account_for(double lost, lost_times known, const run_reading& run);

} // namespace tscope::eventlog
