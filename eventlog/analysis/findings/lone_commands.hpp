// Serial time that has no site, in a tree of processes, by the command that runs in it.
#pragma once

#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {

/// For the many that each run alone for too short a time to be named.
inline void find_commands_in_turn(findings& found,
                                  const std::map<std::uint32_t, std::uint64_t>& alone,
                                  double shareable) {
  const run_figures& run = found.run();
  std::map<std::string, std::pair<std::uint64_t, std::size_t>> by_kind;
  std::uint64_t total = 0;
  for (const auto& [thread, time] : alone) {
    auto& [sum, count] = by_kind[run.threads[thread].kind];
    sum += time;
    ++count;
    total += time;
  }
  if (total == 0) return;
  const auto& [kind, most] =
      *std::ranges::max_element(by_kind, {}, [](const auto& each) { return each.second; });
  found.add(static_cast<double>(total) * shareable,
            {.kind = "serial",
             .text = fmt::format(
                 "Short commands run one at a time for {}. The most of that, {}, is in {}.",
                 found.of_run(total), brief_time(most.first),
                 most.second == 1 ? kind : run.several_in_words(most.second, kind)),
             .remedy = "Run more of them at once, as with -j, or remove what makes each wait for "
                       "the one before."},
            findings::least_share * shareable);
}

inline void find_lone_commands(findings& found) {
  const run_figures& run = found.run();
  const double shareable = (1 - 1 / found.cores()) * found.unblamed_share();
  std::map<std::uint32_t, std::uint64_t> alone;
  for (const serial_stretch& stretch : run.serial)
    for (const auto& [thread, time] : stretch.time_by_thread)
      if (run.goes_by_command(stretch) && !found.is_blamed(thread)) alone[thread] += time;
  std::erase_if(alone, [&](const auto& each) {
    const auto& [index, time] = each;
    const named_thread& thread = run.threads[index];
    const std::uint64_t end = thread.account ? run.kernel->threads[*thread.account].until : 0;
    return index != thread_table::others &&
           found.add(
               static_cast<double>(time) * shareable,
               {.kind = "serial",
                .example = {std::max(thread.since, run.window.from), std::min(end, run.window.to)},
                .text = fmt::format("The {} runs alone for {}.{}", run.one_in_words(thread.name),
                                    found.of_run(time),
                                    named_functions(" Its samples are in", thread.samples)),
                .remedy = "Start it earlier, or make it shorter or parallel.",
                .thread = thread.name},
               findings::least_share * shareable);
  });
  find_commands_in_turn(found, alone, shareable);
}

} // namespace tscope::eventlog
