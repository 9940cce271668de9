#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

constexpr const char* remedy_for_lock =
    "Hold it for less time, or give each thread data of its own.";

/// Of the waiting for locks at that site, the share in which a CPU had nothing to do.
double idle_share_at(const site* place, const run_figures& run) {
  std::uint64_t all = 0;
  std::uint64_t while_busy = 0;
  for (const wait_figures& row : run.waits.rows) {
    if (row.place != place || !row.why.is_lock()) continue;
    all += row.wait.total;
    while_busy += row.while_busy;
  }
  return 1 - ratio(while_busy, all);
}

/// Where the log lacks the holds, it may still have the threads that ended the waits.
std::string holders_for(const site* place, const run_figures& run) {
  const auto row = std::ranges::find_if(run.waits.rows, [place](const wait_figures& each) {
    return each.place == place && each.why.is_lock();
  });
  if (row == run.waits.rows.end()) return "";
  samples_by_function samples = row->of_holders;
  if (count_of(samples) < threshold::samples_of_holders)
    for (const auto& [cause, time] : row->causes)
      add_samples(samples, run.threads[cause.thread].samples);
  return called_from(*row) + named_functions(" Its holders run", samples);
}

/// The locks whose main holder is one site, such as those of a table's buckets.
struct like_locks {
  std::size_t count = 0;
  lock_figures all;
  hold_figures top;

  void include(const lock_figures& lock) {
    const hold_figures& its = lock.holds.front();
    if (count++ == 0) top = {.place = its.place, .longest = its.longest};
    top.held += its.held;
    top.count += its.count;
    all.waited += lock.waited;
    all.waited_briefly += lock.waited_briefly;
    all.exclusive_work = std::max(lock.exclusive_work, all.exclusive_work);
    add_samples(all.samples, lock.samples);
    for (const auto& [place, time] : lock.waited_by_site) all.waited_by_site[place] += time;
  }
};

bool find_held_locks(findings& found, const like_locks& locks) {
  const run_figures& run = found.run();
  const auto& [count, lock, top] = locks;
  const site* const waiter =
      std::ranges::max_element(lock.waited_by_site, {}, [](const auto& each) {
        return std::pair(each.second, each.first->index);
      })->first;
  const std::string& function = top.place->name.function;
  const double share_of_work = run.share_of_work(lock.exclusive_work);
  const std::string text = fmt::format(
      "{} held{}{} for {}, {} time{}.{} Threads wait {} in all for {}, most{}.{}",
      count == 1 ? "A lock is" : with_commas(count) + " locks are", at_site(*top.place),
      top.place->name.line != 0 && !function.empty() && function != "operator()"
          ? ", in " + without_template_arguments(function).substr(0, 80) + ","
          : "",
      count == 1 ? found.of_run(top.held) : brief_time(top.held) + " in all",
      with_commas(top.count), top.count == 1 ? "" : "s",
      named_functions(count == 1 ? " Its holders run" : " Their holders run", lock.samples),
      brief_time(lock.waited), count == 1 ? "it" : "them", at_site(*waiter),
      share_of_work >= threshold::most
          ? (count == 1 ? " It serialises " : " One serialises ") +
                percentage(std::min(share_of_work, 1.0)) + " of the work."
          : "");
  // Brief waits keep their CPUs busy.
  const double at_stake =
      found.share_of_idle_cores(whole_number(
          idle_share_at(waiter, run) * static_cast<double>(lock.waited - lock.waited_briefly))) +
      ratio(lock.waited_briefly, found.engines());
  return found.add(
      at_stake,
      {.kind = "lock",
       .place = top.place,
       .example = top.longest.window,
       .text = text,
       .remedy = count == 1 ? remedy_for_lock
                            : "Hold them for less time, or give each thread data of its own.",
       .explains = {.work = lock.exclusive_work, .work_in_kernel = lock.waited_briefly}});
}

void find_lock_contention(findings& found) {
  const run_figures& run = found.run();
  std::map<std::uint32_t, like_locks> by_holder;
  for (const lock_figures& lock : run.locks)
    if (!lock.waited_by_site.empty()) by_holder[lock.holds.front().place->index].include(lock);
  std::map<const site*, std::uint64_t> with_holders;
  for (const auto& [holder, locks] : by_holder)
    if (find_held_locks(found, locks))
      for (const auto& [place, time] : locks.all.waited_by_site) with_holders[place] += time;
  // The log may not have the holders, or one site may wait for many locks.
  for (const site* place : run.lock_sites()) {
    const moments& waits = place->figures.lock_waits;
    const std::uint64_t unblamed = waits.total - std::min(with_holders[place], waits.total);
    if (run.share_of_run(unblamed) < threshold::worth_naming) continue;
    const std::string& lock = place->name.lock;
    found.add(found.share_of_idle_cores(
                  whole_number(idle_share_at(place, run) * static_cast<double>(unblamed))),
              {.kind = "lock",
               .place = place,
               .example = place->figures.longest_lock_wait.window,
               .text = fmt::format("Threads wait {} in all for {}{}, {}.{}",
                                   brief_time(waits.total), lock.empty() ? "a lock" : lock,
                                   lock == place->name.title ? "" : at_site(*place),
                                   waits.count == 1 ? "once" : with_commas(waits.count) + " times",
                                   holders_for(place, run)),
               .remedy = place->name.remedy.empty() ? remedy_for_lock : place->name.remedy});
  }
}

} // namespace

const rule rules::lock_contention{generality::mechanism, find_lock_contention};

} // namespace tscope::eventlog
