// Serial time that has no site, in a tree of processes, by the command that runs in it.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// The time for which one process's threads run alone.
struct lone_process {
  std::uint64_t time = 0;
  /// Its thread that has most of that.
  std::uint32_t thread = 0;
  std::uint64_t time_of_thread = 0;
};

time_window life_of(const run_figures& run, const named_thread& thread) {
  const std::uint64_t end = thread.account ? run.kernel->threads[*thread.account].until : 0;
  const std::uint64_t from = std::max(thread.since, run.window.from);
  return {from, std::max(std::min(end, run.window.to), from)};
}

bool find_lone_process(findings& found, const lone_process& lone, double shareable) {
  const run_figures& run = found.run();
  if (lone.thread == thread_table::others || run.share_of_run(lone.time) < threshold::worth_naming)
    return false;
  const named_thread& thread = run.threads[lone.thread];
  const bool starts_late =
      run.share_of_run(life_of(run, thread).from - run.window.from) > threshold::a_good_part;
  return found.add(static_cast<double>(lone.time) * shareable,
                   {.kind = "serial",
                    .example = life_of(run, thread),
                    .text = fmt::format("The {} runs alone for {}.{}",
                                        run.one_in_words(thread.name), found.of_run(lone.time),
                                        named_functions(" Its samples are in", thread.samples)),
                    .remedy = starts_late ? "Start it earlier, or make it shorter or parallel."
                                          : "Make it shorter or parallel.",
                    .thread = thread.name},
                   threshold::worth_a_finding * shareable);
}

void find_lone_commands(findings& found) {
  const run_figures& run = found.run();
  const double shareable = (1 - 1 / found.cores()) * found.unblamed_share();
  // The kernel gives a pid out again, but seldom to the same program.
  std::map<std::pair<std::uint32_t, std::string_view>, lone_process> processes;
  for (const serial_stretch& stretch : run.serial) {
    if (!run.goes_by_command(stretch)) continue;
    for (const auto& [index, time] : stretch.time_by_thread) {
      const named_thread& thread = run.threads[index];
      if (found.is_blamed(index) || run.is_one_of_ranks(index)) continue;
      lone_process& its = processes[{thread.pid, thread.kind}];
      its.time += time;
      if (time > its.time_of_thread) its = {its.time, index, time};
    }
  }

  // The many that each run alone for too short a time to be named.
  std::map<std::string, std::pair<std::uint64_t, std::size_t>> brief_by_kind;
  std::uint64_t total = 0;
  for (const auto& [id, lone] : processes) {
    const named_thread& thread = run.threads[lone.thread];
    const time_window life = life_of(run, thread);
    if (find_lone_process(found, lone, shareable) ||
        run.share_of_run(life.to - life.from) > threshold::life_of_a_short_command)
      continue;
    auto& [sum, count] = brief_by_kind[thread.kind];
    sum += lone.time;
    ++count;
    total += lone.time;
  }
  if (total == 0) return;
  const auto& [kind, most] =
      *std::ranges::max_element(brief_by_kind, {}, [](const auto& each) { return each.second; });
  found.add(static_cast<double>(total) * shareable,
            {.kind = "serial",
             .text = fmt::format(
                 "Short commands run one at a time for {}. The most of that, {}, is in {}.",
                 found.of_run(total), brief_time(most.first),
                 most.second == 1 ? kind : run.several_in_words(most.second, kind)),
             .remedy = "Run more of them at once, as with -j, or remove what makes each wait for "
                       "the one before."},
            threshold::worth_a_finding * shareable);
}

} // namespace

const rule rules::lone_commands{generality::remainder, find_lone_commands};

} // namespace tscope::eventlog
