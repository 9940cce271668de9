// Threads that wake each other, and hardly ever have work at the same time.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

struct turns {
  std::set<std::uint32_t> takers;
  std::map<const wait_figures*, std::uint64_t> by_row;
  std::uint64_t hand_overs = 0;
  std::uint64_t waited = 0;
  std::map<std::uint32_t, std::uint64_t> longest_by_waiter;

  void add(const held_up& each, const run_figures& run) {
    takers.insert(each.waiter);
    by_row[&run.waits.rows[each.row]] += each.wake_ups;
    hand_overs += each.wake_ups;
    waited += each.time;
    longest_by_waiter[each.waiter] = std::max(each.longest, longest_by_waiter[each.waiter]);
  }

  /// That is serial work, however many short turns are around it.
  [[nodiscard]] bool is_one_long_turn() const {
    std::uint64_t in_longest = 0;
    for (const auto& [waiter, time] : longest_by_waiter) in_longest += time;
    return ratio(in_longest, waited) >= threshold::most;
  }
};

/// Many like threads take turns even if a few overlap, as they do in handing over.
turns turns_in(const run_figures& run) {
  const std::uint64_t busiest = std::ranges::max(run.critical->work_by_thread);
  const auto has_work = [&](std::uint32_t thread) {
    return ratio(run.work_of(thread), busiest) >= threshold::worth_naming;
  };
  turns all;
  turns of_like;
  for (const held_up& each : run.waits.between_threads) {
    if (!has_work(each.waiter) || !has_work(each.cause)) continue;
    all.add(each, run);
    if (each.waiter != each.cause && run.threads[each.waiter].kind == run.threads[each.cause].kind)
      of_like.add(each, run);
  }
  const double overlap = ratio(*run.work, *run.span);
  if (ratio(of_like.hand_overs, all.hand_overs) >= threshold::most &&
      overlap <= threshold::overlap_of_a_queue * static_cast<double>(of_like.takers.size()))
    return of_like;
  return overlap <= threshold::most_overlap_of_turns ? all : turns();
}

std::string what_is_awaited(const wait_figures& row, const run_figures& run) {
  if (row.why.is_for_outside_world() || row.why.detail == stop_detail::unknown) return "";
  return " for a " +
         std::string(row.why.detail == stop_detail::own_pipe ? "pipe" : run.reason_of(row));
}

void find_taking_turns(findings& found) {
  const run_figures& run = found.run();
  if (!run.is_of_threads() || found.has("turns")) return;
  const std::vector<std::uint64_t>& work = run.critical->work_by_thread;
  if (work.empty() ||
      run.share_of_work(std::ranges::max(work)) > threshold::most_work_of_a_turn_taker)
    return;
  const turns taken = turns_in(run);
  const std::set<std::uint32_t>& takers = taken.takers;
  const std::uint64_t hand_overs = taken.hand_overs;
  if (takers.size() < 2 || hand_overs < threshold::least_hand_overs || taken.is_one_long_turn())
    return;

  const wait_figures& row = *commonest(taken.by_row);
  const std::string& kind = run.threads[*takers.begin()].kind;
  const bool are_alike = run.has_commands() && std::ranges::all_of(takers, [&](std::uint32_t each) {
                           return run.threads[each].kind == kind;
                         });
  const std::uint64_t switching = std::min(
      whole_number(threshold::cost_of_a_switch * static_cast<double>(hand_overs)), *run.work / 2);
  samples_by_function samples;
  for (const std::uint32_t each : takers) add_samples(samples, run.threads[each].samples);

  const double at_stake = static_cast<double>(run.critical->on_cpu + run.critical->runnable) -
                          static_cast<double>(*run.work - switching) / found.cores();
  found.add(
      std::min(at_stake, static_cast<double>(taken.waited)),
      {.kind = "turns",
       .place = row.place->index != 0 ? row.place : nullptr,
       .text = fmt::format(
           "{} only take turns: each waits{}{} until another is done, {} times in all.{}{}",
           are_alike ? run.several_in_words(takers.size(), kind)
                     : fmt::format("{} threads", takers.size()),
           what_is_awaited(row, run), at_site(*row.place), with_commas(hand_overs),
           called_from(row), named_functions(" They run", samples)),
       .remedy =
           "More cores will not help. Let them work on different things at once. If they share a "
           "lock, hold it for less time, or if it is an interpreter's, use processes.",
       .explains = {.threads = takers, .work_in_kernel = switching}});
}

} // namespace

const rule rules::taking_turns{generality::pattern, find_taking_turns};

} // namespace tscope::eventlog
