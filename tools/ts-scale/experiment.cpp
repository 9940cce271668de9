#include "ts-scale/experiment.hpp"

#include "common/command.hpp"
#include "common/own_cpus.hpp"
#include "text/escape.hpp"
#include "text/units.hpp"
#include "ts-scale/launcher.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include <cstring>
#include <sstream>

#include <sys/wait.h>

namespace tscope::tools {
namespace {

namespace fs = std::filesystem;

/// The median of three outvotes one run that was disturbed, or found the caches cold.
constexpr unsigned enough_rounds = 3;
constexpr unsigned most_rounds = 15;
/// Of a speedup.
constexpr double small_error = 0.015;
/// Rounds that are not needed start only while the sweep stays within the greater of these.
constexpr seconds least_budget{12};
constexpr double budget_in_runs = 17;
/// A run that is told of more CPUs gets this many times the slowest real one, and this much more.
constexpr double patience = 5;
constexpr seconds spare_time{4};

std::string with_count(std::string text, unsigned cores) {
  boost::replace_all(text, "{cores}", std::to_string(cores));
  return text;
}

/// Repeats its last words, without those of ts-record on where the log is.
[[noreturn]] void fail(const std::string& what, const ending& end, const std::string& log) {
  constexpr std::size_t most_lines = 20;
  std::deque<std::string> lines;
  std::istringstream all(end.messages);
  for (std::string line; std::getline(all, line);)
    if (!line.starts_with("ts-record: wrote") && !line.starts_with("ts-record: next:"))
      lines.push_back(line);
  while (lines.size() > most_lines) lines.pop_front();
  show_progress("");
  for (const std::string& each : lines) fmt::print(stderr, "{}\n", eventlog::printable(each));
  throw std::runtime_error(
      fmt::format("{} {}{}", what,
                  WIFEXITED(end.status)
                      ? fmt::format("failed with status {}", WEXITSTATUS(end.status))
                      : fmt::format("was ended by a signal: {}", strsignal(WTERMSIG(end.status))),
                  !log.empty() && fs::exists(log) ? "; its log is " + log : ""));
}

class sweeper {
public:
  explicit sweeper(const experiment& plan) : plan_(&plan), unfinished_(plan.folder / "unfinished") {
    const unsigned cpus = usable_cpus();
    for (const unsigned each : plan.counts) (each <= cpus ? real_ : told_).push_back(each);
    // The first run warms the caches, and should be the quickest to fail.
    std::ranges::reverse(real_);
    fs::create_directories(unfinished_);
    remove_logs_in(unfinished_);
  }

  eventlog::sweep_runs run() && {
    tell(fmt::format("running {} several times, on up to {}{}", plan_->command.front(),
                     eventlog::cores_in_words(real_.front()),
                     told_.empty() ? "" : fmt::format(" and as if on up to {}", told_.back())));
    // Measurements and forecasts take turns, and share the time that is left.
    for (;;) {
      const bool may_measure = wants_round(real_);
      const bool may_forecast = wants_round(told_);
      if (!may_measure && !may_forecast) break;
      const bool measures = may_measure && (!may_forecast || is_real_due());
      make_round(measures ? real_ : told_);
    }
    stand_in_for_slow_counts();
    show_progress("");
    remove_logs_in(plan_->folder);
    for (const sweep_log each : logs_in(unfinished_))
      fs::rename(unfinished_ / each.file_name(), plan_->folder / each.file_name());
    std::error_code stays_if_not_empty;
    fs::remove(unfinished_, stays_if_not_empty);
    return std::move(runs_);
  }

private:
  static void remove_logs_in(const fs::path& folder) {
    for (const sweep_log each : logs_in(folder)) fs::remove(folder / each.file_name());
  }

  [[nodiscard]] seconds cost_of(const std::vector<unsigned>& counts) const {
    seconds sum{};
    for (const unsigned each : counts) sum += last_took_.at(each);
    return sum;
  }

  [[nodiscard]] bool fits(seconds more) const {
    return std::chrono::steady_clock::now() - started_ + more <=
           std::max(least_budget,
                    budget_in_runs * std::min(last_took_.at(real_.front()), last_took_.at(1)));
  }

  [[nodiscard]] unsigned rounds_of(const std::vector<unsigned>& counts) const {
    const auto known = runs_.find(counts.front());
    return known != runs_.end() ? static_cast<unsigned>(known->second.size()) : 0;
  }

  [[nodiscard]] bool is_real_due() const {
    const unsigned real = rounds_of(real_);
    const unsigned told = rounds_of(told_);
    if (plan_->runs || real < enough_rounds) return real <= told;
    return real * cost_of(real_) <= told * cost_of(told_);
  }

  [[nodiscard]] double error_at(unsigned cores) const {
    const std::vector<eventlog::run_reading>& its = runs_.at(cores);
    return (cores <= real_.front() ? eventlog::speedup_between(runs_.at(1), its).median
                                   : typical_of(its).replayed->speedup)
        .relative_error();
  }

  [[nodiscard]] bool wants_round(const std::vector<unsigned>& counts) const {
    if (counts.empty()) return false;
    const unsigned made = rounds_of(counts);
    if (plan_->runs) return made < *plan_->runs;
    if (made < (&counts == &real_ ? enough_rounds : 1)) return true;
    const unsigned still_needed = enough_rounds - std::min(rounds_of(real_), enough_rounds);
    return made < most_rounds && fits(cost_of(counts) + still_needed * cost_of(real_)) &&
           (made < enough_rounds ||
            std::ranges::any_of(
                counts, [&](unsigned each) { return error_at(each) > small_error; }));
  }

  /// Takes the counts that are too slow out of `counts`.
  void make_round(std::vector<unsigned>& counts) {
    const unsigned round = rounds_of(counts) + 1;
    for (auto each = counts.begin(); each != counts.end(); ++each) {
      if (record({*each, round})) continue;
      counts.erase(each, counts.end());
      return;
    }
  }

  bool record(sweep_log log) {
    const auto started = std::chrono::steady_clock::now();
    const bool is_real = log.cores <= real_.front();
    if (isatty(STDERR_FILENO) != 0)
      show_progress(
          fmt::format("ts-scale: round {}, {}on {}; {} so far", log.round, is_real ? "" : "as if ",
                      eventlog::cores_in_words(log.cores),
                      eventlog::brief_time(
                          std::chrono::duration<double, std::nano>(started - started_).count())));
    if (!plan_->prepare.empty())
      if (const ending end = launcher_.run({"/bin/sh", "-c", with_count(plan_->prepare, log.cores)},
                                           "/dev/null", {});
          end.status != 0)
        fail("the command of --prepare", end, "");

    const std::string path = unfinished_ / log.file_name();
    std::vector<std::string> command{fs::read_symlink("/proc/self/exe").parent_path() / "ts-record",
                                     "--as-cpus",
                                     std::to_string(log.cores),
                                     "-o",
                                     boost::replace_all_copy(path, "%", "%%"),
                                     "--"};
    for (const std::string& each : plan_->command) command.push_back(with_count(each, log.cores));
    const ending end = launcher_.run(
        command, plan_->input,
        is_real ? std::nullopt : std::optional(patience * slowest_real_ + spare_time));
    if (end.was_too_slow) {
      fs::remove(path);
      return false;
    }
    if (end.status != 0)
      fail(fmt::format("{}{}on {}", plan_->command.front(), is_real ? " " : " as if ",
                       eventlog::cores_in_words(log.cores)),
           end, path);
    if (is_real) slowest_real_ = std::max(end.took, slowest_real_);
    runs_[log.cores].push_back(read_run(unfinished_, log));
    last_took_[log.cores] = std::chrono::steady_clock::now() - started;
    return true;
  }

  /// Each gets a link to the log of the most cores that has one.
  void stand_in_for_slow_counts() {
    const sweep_log widest{runs_.rbegin()->first, 1};
    for (const unsigned each : plan_->counts) {
      if (runs_.contains(each)) continue;
      fs::create_symlink(widest.file_name(), unfinished_ / sweep_log{each, 1}.file_name());
      runs_[each].push_back(read_run(unfinished_, {each, 1}));
    }
  }

  const experiment* plan_;
  fs::path unfinished_;
  launcher launcher_;
  std::chrono::steady_clock::time_point started_ = std::chrono::steady_clock::now();
  /// The counts that this machine has, from the largest, and the others from the smallest.
  std::vector<unsigned> real_;
  std::vector<unsigned> told_;
  /// With its preparation and its analysis.
  std::map<unsigned, seconds> last_took_;
  seconds slowest_real_{};
  eventlog::sweep_runs runs_;
};

} // namespace

eventlog::sweep_runs carry_out(const experiment& plan) {
  return sweeper(plan).run();
}

} // namespace tscope::tools
