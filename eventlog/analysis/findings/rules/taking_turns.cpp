// Threads that wake each other, and hardly ever have work at the same time.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

void find_taking_turns(findings& found) {
  const run_figures& run = found.run();
  if (!run.is_of_threads() || found.has("turns") ||
      ratio(*run.work, *run.span) > threshold::most_overlap_of_turns)
    return;
  const std::vector<std::uint64_t>& work = run.critical->work_by_thread;
  if (work.empty() ||
      run.share_of_work(std::ranges::max(work)) > threshold::most_work_of_a_turn_taker)
    return;

  std::map<const wait_figures*, std::uint64_t> by_row;
  std::set<std::uint32_t> takers;
  std::uint64_t hand_overs = 0;
  for (const held_up& each : run.waits.between_threads) {
    if (run.share_of_work(std::min(run.work_of(each.waiter), run.work_of(each.cause))) <
        2 * threshold::negligible)
      continue;
    takers.insert(each.waiter);
    by_row[&run.waits.rows[each.row]] += each.wake_ups;
    hand_overs += each.wake_ups;
  }
  if (takers.size() < 2 || hand_overs < threshold::least_hand_overs) return;
  const wait_figures& row =
      *std::ranges::max_element(by_row, {}, [](const auto& each) { return each.second; })->first;
  samples_by_function samples;
  for (const std::uint32_t each : takers) add_samples(samples, run.threads[each].samples);

  found.add(
      static_cast<double>(*run.span) - static_cast<double>(*run.work) / found.cores(),
      {.kind = "turns",
       .place = row.place->index != 0 ? row.place : nullptr,
       .text = fmt::format(
           "{} threads only take turns: each waits for a {}{} until another is done, {} "
           "times in all.{}",
           takers.size(), row.why.detail == stop_detail::own_pipe ? "pipe" : run.reason_of(row),
           at_site(*row.place), with_commas(hand_overs), named_functions(" They run", samples)),
       .remedy =
           "More cores will not help. Let them work on different things at once. If they share a "
           "lock, hold it for less time, or if it is an interpreter's, use processes.",
       .explains = {.threads = takers}});
}

} // namespace

const rule rules::taking_turns{generality::pattern, find_taking_turns};

} // namespace tscope::eventlog
