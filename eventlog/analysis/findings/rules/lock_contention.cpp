#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

constexpr const char* remedy_for_lock =
    "Hold it for less time, or give each thread data of its own.";

bool find_held_lock(findings& found, const lock_figures& lock) {
  const run_figures& run = found.run();
  const hold_figures& top = lock.holds.front();
  const auto waiter = std::ranges::max_element(lock.waited_by_site, {}, [](const auto& each) {
    return std::pair(each.second, each.first->index);
  });
  if (waiter == lock.waited_by_site.end()) return false;
  const std::string& function = top.place->name.function;
  const double share_of_work = ratio(lock.exclusive_work, run.work.value_or(0));
  const std::string text = fmt::format(
      "A lock is held{}{} for {}, {} time{}.{} Threads wait {} in all for it, most{}.{}",
      at_site(*top.place),
      top.place->name.line != 0 && !function.empty() && function != "operator()"
          ? ", in " + without_template_arguments(function).substr(0, 80) + ","
          : "",
      found.of_run(top.held), with_commas(top.count), top.count == 1 ? "" : "s",
      named_functions(" Its holders run", lock.samples), brief_time(lock.waited),
      at_site(*waiter->first),
      share_of_work >= threshold::most
          ? " It serialises " + percentage(std::min(share_of_work, 1.0)) + " of the work."
          : "");
  // Brief waits keep their CPUs busy.
  const double at_stake = found.share_of_idle_cores(lock.waited - lock.waited_briefly) +
                          ratio(lock.waited_briefly, found.engines());
  return found.add(
      at_stake, {.kind = "lock",
                 .place = top.place,
                 .example = top.longest.window,
                 .text = text,
                 .remedy = remedy_for_lock,
                 .explains = {.work = lock.exclusive_work, .work_in_kernel = lock.waited_briefly}});
}

void find_lock_contention(findings& found) {
  std::map<const site*, std::uint64_t> with_holders;
  for (const lock_figures& lock : found.run().locks) {
    if (find_held_lock(found, lock))
      for (const auto& [place, time] : lock.waited_by_site) with_holders[place] += time;
  }
  // The log may not have the holders, or one site may wait for many locks.
  for (const site* place : found.run().lock_sites()) {
    const moments& waits = place->figures.lock_waits;
    found.add(
        found.share_of_idle_cores(waits.total - std::min(with_holders[place], waits.total)),
        {.kind = "lock",
         .place = place,
         .example = place->figures.longest_lock_wait.window,
         .text = fmt::format("Threads wait {} in all for a lock{}, {} times.",
                             brief_time(waits.total), at_site(*place), with_commas(waits.count)),
         .remedy = remedy_for_lock});
  }
}

} // namespace

const rule rules::lock_contention{generality::mechanism, find_lock_contention};

} // namespace tscope::eventlog
