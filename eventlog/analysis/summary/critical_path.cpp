#include "analysis/summary/critical_path.hpp"

#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

using named_times = std::vector<std::pair<std::string_view, std::uint64_t>>;

named_times waits_on_path(const run_figures& run, bool for_outside_world) {
  std::map<std::string_view, std::uint64_t> sums;
  for (const auto& [why, time] :
       for_outside_world ? run.critical->waits_outside : run.critical->waits)
    sums[run.name_of(why)] += time;
  named_times ranked(sums.begin(), sums.end());
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& each) { return each.second; });
  return ranked;
}

} // namespace

std::vector<group_on_path> groups_on_path(const run_figures& run, std::size_t most_rows) {
  const path_figures& path = *run.critical;
  std::map<std::string, group_on_path> by_kind;
  for (const thread_on_path& each : path.threads) {
    const named_thread& thread = run.threads[each.thread];
    // One that stands out is not lost among its like.
    const bool stands_out = ratio(each.time, path.length) >
                            (run.has_commands() ? threshold::worth_a_finding : threshold::most);
    group_on_path& sum = by_kind[stands_out ? " " + thread.name : thread.kind];
    if (sum.first == nullptr) sum.first = &thread;
    sum.name = ++sum.count == 1 ? thread.name : run.several_in_words(sum.count, thread.kind);
    sum.time += each.time;
    add_samples(sum.samples, each.samples);
  }
  std::vector<group_on_path> groups;
  for (auto& [kind, sum] : by_kind)
    if (ratio(sum.time, path.length) >= threshold::negligible) groups.push_back(std::move(sum));
  std::ranges::stable_sort(groups, std::greater{}, &group_on_path::time);
  groups.resize(std::min(groups.size(), most_rows));
  return groups;
}

table threads_on_path(const run_figures& run, std::size_t most_rows) {
  table rows("rl", {});
  for (const group_on_path& each : groups_on_path(run, most_rows))
    rows.add({percentage(ratio(each.time, run.critical->length)), each.name,
              top_functions(each.samples, 2, 28)});
  return rows;
}

std::string states_on_path(const run_figures& run) {
  const path_figures& path = *run.critical;
  const auto share = [&](std::uint64_t time) { return percentage(ratio(time, path.length)); };
  std::string text = fmt::format("on a CPU {}, waiting for one {}, for the outside world {}",
                                 share(path.on_cpu), share(path.runnable), share(path.outside));
  std::string reasons;
  for (const auto& [reason, time] : waits_on_path(run, true))
    if (ratio(time, path.length) >= threshold::negligible)
      reasons += (reasons.empty() ? "" : ", ") + std::string(reason);
  if (!reasons.empty()) text += " (" + reasons + ")";
  for (const auto& [reason, time] : waits_on_path(run, false))
    if (ratio(time, path.length) >= threshold::negligible)
      text += fmt::format(", {} {}", reason, share(time));
  return text;
}

void write_path(json_writer& json, const run_figures& run) {
  json.key("path");
  if (!run.critical) {
    json.value(nullptr);
    return;
  }
  const path_figures& path = *run.critical;
  json.object([&] {
    json("length_ns", path.length)("on_cpu_ns", path.on_cpu)("runnable_ns", path.runnable);
    json("outside_ns", path.outside);
    named_times waits = waits_on_path(run, true);
    std::ranges::copy(waits_on_path(run, false), std::back_inserter(waits));
    json.key("waits").objects(
        waits, [&](const auto& each) { json("reason", each.first)("time_ns", each.second); });
    json.key("threads").objects(path.threads, [&](const thread_on_path& each) {
      json("name", run.threads[each.thread].name)("time_ns", each.time)("on_cpu_ns", each.on_cpu);
      json.key("functions").objects(ranked_functions(each.samples, 10), [&](const auto& function) {
        json("name", function.first)("samples", function.second);
      });
    });
  });
}

} // namespace tscope::eventlog
