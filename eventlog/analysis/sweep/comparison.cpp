#include "analysis/sweep/comparison.hpp"

namespace tscope::eventlog {
namespace {

constexpr std::size_t most_parts = 8;

/// Any loss is as uncertain as the time of all the cores.
estimate lost_to(loss_kind kind, const accounted_run& one) {
  return {time_lost_to(kind, one.lost), std::pow(one.run->cores * one.elapsed.error(), 2)};
}

std::string most_changed(loss_kind kind, const lost_times& before, lost_times rises) {
  for (const auto& [cause, time] : before) rises[cause] -= time;
  std::erase_if(rises, [&](const auto& each) { return each.first.first != kind; });
  return std::ranges::max_element(rises, {}, [](const auto& each) { return std::abs(each.second); })
      ->first.second;
}

} // namespace

accounted_run as_it_ran(const run_reading& run) {
  const double capacity = run.cores * (run.elapsed.value - run.untraced);
  return {&run, run.elapsed,
          run.work ? account_for(capacity - run.work->value, {}, run) : lost_times()};
}

std::vector<change> changed_parts(const run_reading& before, const run_reading& after) {
  std::map<code_part, change> all;
  for (const auto& [part, time] : before.parts) all[part] = {part.first, part.second, time, {}};
  for (const auto& [part, time] : after.parts)
    all[part] = {part.first, part.second, all[part].before, time};
  const double least =
      threshold::negligible * std::max(before.cpu_time().value, after.cpu_time().value);
  std::vector<change> changes;
  for (auto& [part, each] : all)
    if ((part.first != "function" || (before.has_samples && after.has_samples)) &&
        each.rise().exceeds_noise() && std::abs(each.rise().value) > least)
      changes.push_back(std::move(each));
  std::ranges::stable_sort(changes, std::greater{},
                           [](const change& each) { return std::abs(each.rise().value); });
  changes.resize(std::min(changes.size(), most_parts));
  return changes;
}

comparison compare(const accounted_run& before, const accounted_run& after) {
  comparison both{
      {{"elapsed", "", before.elapsed, after.elapsed}}, {}, changed_parts(*before.run, *after.run)};
  if (before.run->work && after.run->work)
    both.totals.push_back({"work", "", *before.run->work, *after.run->work});
  if (before.run->span && after.run->span)
    both.totals.push_back({"span", "", *before.run->span, *after.run->span});
  const double least = threshold::negligible * std::max(before.run->cores * before.elapsed.value,
                                                        after.run->cores * after.elapsed.value);
  for (std::size_t index = 0; index < loss_keys.size(); ++index) {
    const auto kind = static_cast<loss_kind>(index);
    change each{loss_keys.at(index), "", lost_to(kind, before), lost_to(kind, after)};
    if (std::max(each.before.value, each.after.value) <= least || kind == loss_kind::unexplained)
      continue;
    each.name = most_changed(kind, before.lost, after.lost);
    both.losses.push_back(std::move(each));
  }
  return both;
}

} // namespace tscope::eventlog
