// What replay says of a run. docs/forecast.md has the model.
#pragma once

#include "analysis/run/run_figures.hpp"

namespace tscope::eventlog {

inline constexpr std::array<unsigned, 8> usual_core_counts{2, 4, 8, 16, 32, 64, 128, 256};

/// "--what-if name=speedup"
struct what_if {
  std::string name;
  double speedup = 1;
  /// What the name turned out to be, and the work to which it applies.
  std::string_view kind{};
  std::uint64_t work = 0;
};

struct forecast_request {
  std::vector<unsigned> core_counts{usual_core_counts.begin(), usual_core_counts.end()};
  std::vector<what_if> what_ifs;
  /// The user chose the counts, so repairs are for the largest.
  bool are_counts_chosen = false;
};

/// Speedups are against one core, with the work as it is.
struct expectation {
  unsigned cores;
  /// These two are there if the log can tell.
  std::optional<double> time;
  std::optional<double> speedup;
  /// What it could be, given what the log lacks.
  double low;
  double high;
  /// What a greedy scheduler gets, where that is a bound, and what none can pass.
  std::optional<double> least;
  double most;

  [[nodiscard]] bool is_range() const { return high > threshold::within_noise * low; }
};

struct scaling_limit {
  std::string_view kind;
  std::string name;
  /// Such as "the loop at sum.c:12, which has 2 iterations".
  std::string text;
};

struct repair {
  static constexpr double times = 2;

  std::string name;
  std::string_view kind;
  double gain;
  /// Of the run's work.
  double share;
  /// How many it stands for, if it is of threads.
  std::size_t threads = 0;
};

/// Drops those that gain too little, and puts the greatest gain first. Of those that gain about the
/// same, the earlier stays first.
inline void rank_by_gain(std::vector<repair>& all) {
  std::erase_if(all, [](const repair& each) { return each.gain < threshold::least_gain; });
  std::ranges::stable_sort(all, std::greater{},
                           [](const repair& each) { return std::round(100 * each.gain); });
}

/// Of the weightiest loop of a region.
struct loop_advice {
  bool is_dynamic = false;
  /// These are 0 where they are not known.
  std::uint64_t iterations = 0;
  std::uint64_t likely_iterations = 0;
  /// From a dynamic schedule for all of the region's loops, with a core for each thread.
  double gain = 0;
  std::size_t threads = 0;
};

struct what_if_outcome {
  double work;
  double span;
  /// On the run's own cores.
  double gain;
  /// The same if its own threads set the pace of the waits that they may have ended.
  double most_gain;
  std::vector<expectation> by_cores;
};

struct best_repairs {
  /// The greatest gain first.
  std::vector<repair> repairs;
  double cores_of_repairs = 0;
  /// The function with most work, if making it faster would gain next to nothing.
  std::optional<repair> hot_in_vain;
  /// Repairs take a pool to grow to their number of cores.
  bool do_repairs_grow_pool = false;
  /// Which modules have much of the work and no symbols, and what to do. Or nothing.
  std::string lacking_symbols;
};

struct forecast {
  std::vector<expectation> by_cores;
  /// On the run's own cores, to set beside its elapsed time.
  double replayed = 0;
  /// More gain little, for the reason in `limit`. It is missing if more still pay at `most_tried`,
  /// or if the log cannot tell.
  std::optional<unsigned> enough_cores;
  std::optional<scaling_limit> limit;
  unsigned most_tried = 0;
  /// What all that comes to, in a sentence or two.
  std::string conclusion;
  /// Replay keeps waits as they were which threads in the log may have ended.
  bool has_unproven_waits = false;
  /// "contention" or "memory", where that leaves only a range.
  std::string_view slowed_by;
  /// Why there is a range.
  std::vector<std::string> doubts;
  std::vector<std::string> assumptions;

  best_repairs best;
  std::map<const site*, loop_advice> loops;
  std::optional<what_if_outcome> changed;
};

/// Nothing if the span is unknown. Fills in each what-if, and throws std::invalid_argument for one
/// that names nothing in the log.
std::optional<forecast> forecast_of(const run_figures& run, forecast_request& request);

} // namespace tscope::eventlog
