// docs/ts-stat.md gives the rule for each kind of finding.
#pragma once

#include "analysis/profile/cost_centres.hpp"
#include "analysis/run/run_figures.hpp"

#include <set>

namespace tscope::eventlog {

struct finding {
  std::string_view kind;
  /// What the run's duration could lose, in nanoseconds.
  std::uint64_t at_stake = 0;
  const site* place = nullptr;
  /// Where to look. Left empty, it becomes the whole run.
  time_window example{0, 0};
  std::string text;
  std::string remedy;
  /// The name of the one to blame, if there is one.
  std::optional<std::string> thread{};
  /// One to run, with which the remedy ends.
  std::string command{};
};

/// Those that have most samples.
std::vector<std::pair<std::string, std::uint64_t>>
ranked_functions(const samples_by_function& samples, std::size_t most);
/// The same as a list with their shares.
std::string top_functions(const samples_by_function& samples, std::size_t most,
                          std::size_t longest_name);

/// A sentence with the functions that have most samples, or nothing.
std::string named_functions(std::string_view lead, const samples_by_function& samples);

/// The findings so far, and what every rule needs to know of the run.
class findings {
public:
  /// Less than this share of the run is not worth a reader's time.
  static constexpr double least_share = 0.1;
  /// With this many pieces for each core, a scheduler can even out the load.
  static constexpr double enough_slack = 4;
  /// Fewer are phases, and no pipeline.
  static constexpr std::uint64_t least_hand_overs = 8;

  explicit findings(const run_figures& run);

  [[nodiscard]] const run_figures& run() const { return *run_; }
  /// Those that could work at once.
  [[nodiscard]] double engines() const { return engines_; }
  /// A run on one engine is judged by how it would go on two.
  [[nodiscard]] double cores() const { return std::max(engines_, 2.0); }
  /// Such as "1.2 s (40.0% of the run)".
  [[nodiscard]] std::string of_run(std::uint64_t time) const;
  /// What the run would gain without that much waiting. Only an idle core could have done more.
  [[nodiscard]] double share_of_idle_cores(std::uint64_t waited) const;

  /// Keeps it if at least `share` of the run is at stake, and says whether it did.
  bool add(double at_stake, finding found, double share = least_share);
  [[nodiscard]] bool has(std::string_view kind) const;

  [[nodiscard]] std::size_t count() const { return found_.size(); }

  // No time is blamed twice. A rule says here what it has taken, and later ones leave that out.
  void blame_thread(std::uint32_t thread) { blamed_threads_.insert(thread); }
  void blame_kernel_time(std::uint64_t time) {
    blamed_in_kernel_ += time;
    blame_work(time);
  }
  void blame_work(std::uint64_t time) { blamed_work_ += time; }
  void blame_sparks() { are_sparks_blamed_ = true; }
  [[nodiscard]] bool are_sparks_blamed() const { return are_sparks_blamed_; }
  [[nodiscard]] bool is_blamed(std::uint32_t thread) const {
    return blamed_threads_.contains(thread);
  }
  [[nodiscard]] std::uint64_t blamed_in_kernel() const { return blamed_in_kernel_; }
  /// Of any work, the share that no finding has put down to the kernel or a lock.
  [[nodiscard]] double unblamed_share() const {
    return 1 - std::min(ratio(blamed_work_, run_->work.value_or(0)), 1.0);
  }

  /// By the time at stake, most first. Together they have no more at stake than the run took.
  std::vector<finding> ranked() &&;

private:
  const run_figures* run_;
  double engines_;
  double duration_;
  std::vector<finding> found_;
  std::set<std::uint32_t> blamed_threads_;
  std::uint64_t blamed_in_kernel_ = 0;
  std::uint64_t blamed_work_ = 0;
  bool are_sparks_blamed_ = false;
};

} // namespace tscope::eventlog
