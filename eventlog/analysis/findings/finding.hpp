// docs/ts-stat.md gives the rule for each kind of finding.
#pragma once

#include "analysis/forecast/forecast.hpp"
#include "analysis/profile/cost_centres.hpp"

#include <set>

namespace tscope::eventlog {

/// What a finding accounts for, so that no time is blamed twice.
struct explanation {
  std::set<std::uint32_t> threads{};
  std::uint64_t work = 0;
  /// It is no part of `work`.
  std::uint64_t work_in_kernel = 0;
  /// The time in which sparks were being made.
  bool sparks = false;
  /// No other finding can be trusted.
  bool everything = false;
};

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
  /// Where samples show it to be, if it has no `place`.
  site_name code{};
  explanation explains{};
};

/// Those that have most samples.
std::vector<std::pair<std::string, std::uint64_t>>
ranked_functions(const samples_by_function& samples, std::size_t most);
/// The same as a list with their shares.
std::string top_functions(const samples_by_function& samples, std::size_t most,
                          std::size_t longest_name);

/// A sentence with the program's functions that have most samples, or nothing.
std::string named_functions(std::string_view lead, samples_by_function samples);

/// What one rule knows of the run and of more particular findings, and what it finds.
class findings {
public:
  /// All three must outlive it.
  findings(const run_figures& run, const std::optional<forecast>& ahead,
           std::span<const finding> particular);

  /// Null if there is none.
  [[nodiscard]] const forecast* ahead() const { return ahead_; }
  [[nodiscard]] const run_figures& run() const { return *run_; }
  /// Those that could work at once.
  [[nodiscard]] double engines() const { return engines_; }
  /// A run on one engine is judged by how it would go on two.
  [[nodiscard]] double cores() const { return std::max(engines_, 2.0); }
  /// Such as "1.2 s (40.0% of the run)".
  [[nodiscard]] std::string of_run(std::uint64_t time) const;
  /// What the run would gain if its engines used the CPUs that nobody did.
  [[nodiscard]] double idle_time() const;

  /// What the run would gain without that much waiting. Only an idle core could have done more.
  [[nodiscard]] double share_of_idle_cores(std::uint64_t waited) const;

  /// Keeps it if at least `share` of the run is at stake, and says whether it did.
  bool add(double at_stake, finding found, double share = threshold::worth_a_finding);
  std::vector<finding> take() && { return std::move(found_); }

  // These are of the more particular findings.
  [[nodiscard]] bool has(std::string_view kind) const;
  [[nodiscard]] double at_stake_in(std::string_view kind) const;
  [[nodiscard]] const explanation& explained() const { return explained_; }
  [[nodiscard]] bool is_blamed(std::uint32_t thread) const {
    return explained_.threads.contains(thread);
  }
  /// Of any work, the share that none of them has put down to the kernel or a lock.
  [[nodiscard]] double unblamed_share() const {
    return 1 - std::min(run_->share_of_work(explained_.work + explained_.work_in_kernel), 1.0);
  }

private:
  [[nodiscard]] double time_beyond_work() const;

  const run_figures* run_;
  const forecast* ahead_;
  std::span<const finding> particular_;
  explanation explained_;
  double engines_;
  double duration_;
  std::vector<finding> found_;
};

/// A rule sees the findings of the more particular ones, and no others.
enum class generality : std::uint8_t { mechanism, pattern, bottleneck, remainder };

struct rule {
  generality is;
  void (*find)(findings&);
};

/// By the time at stake, most first, whatever the order of the rules. Together they have no more at
/// stake than the run took.
std::vector<finding> findings_by(std::span<const rule* const> rules, const run_figures& run,
                                 const std::optional<forecast>& ahead);

} // namespace tscope::eventlog
