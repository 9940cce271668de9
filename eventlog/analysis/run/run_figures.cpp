#include "analysis/run/run_figures.hpp"

#include "model/children.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

/// Those that `count` finds in use, by `weight`, heaviest first.
template <class Count, class Weight>
std::vector<const site*> ranked(const std::deque<site>& sites, Count count, Weight weight) {
  std::vector<const site*> chosen;
  for (const site& each : sites)
    if (count(each) != 0) chosen.push_back(&each);
  std::ranges::stable_sort(chosen, std::greater{}, [&](const site* each) { return weight(*each); });
  return chosen;
}

} // namespace

std::size_t run_figures::workers() const {
  if (!kernel || !kernel->is_recorded) return engines();
  const auto count = std::ranges::count(kernel->threads, false, &thread_figures::is_helper);
  return std::min(static_cast<std::size_t>(count), engines());
}

std::string run_figures::cores_in_words() const {
  return cpus ? fmt::format("{:g} CPU{}", *cpus, *cpus == 1 ? "" : "s") : engines_in_words();
}

std::string run_figures::engines_in_words() const {
  const bool are_threads = kernel && kernel->is_recorded;
  const std::size_t count = are_threads ? std::max(kernel->threads.size(), engines()) : engines();
  std::string text =
      fmt::format("{} {}{}", count, are_threads ? "thread" : "engine", count == 1 ? "" : "s");
  if (!has_commands()) return text;
  const auto processes = static_cast<std::size_t>(std::ranges::count_if(
      kernel->threads, [](const thread_figures& each) { return each.pid == each.tid; }));
  if (processes <= 1) return text;
  return (processes == count ? "" : text + " of ") + fmt::format("{} processes", processes);
}

bool run_figures::has_work_in_children() const {
  // The children may be among the inputs of a merged log.
  return kernel && kernel->processes == 1 && is_whole &&
         is_most_of_the_work(kernel->of_children, kernel->process);
}

std::string run_figures::one_in_words(const std::string& name) const {
  return has_commands() ? "command \"" + name + "\"" : "thread " + name;
}

std::string run_figures::several_in_words(std::size_t count, const std::string& kind) const {
  // These have no names but their numbers.
  if (kind == "thread *" || kind == "engine *" || kind == "rank *")
    return fmt::format("{} {}s", count, kind.substr(0, kind.find(' ')));
  if (!has_commands()) return fmt::format("{} threads {}", count, kind);
  const bool are_processes = !kinds_with_threads.contains(kind);
  return are_processes ? fmt::format("{} {} processes", count, kind)
                       : fmt::format("{} threads of {}", count, kind);
}

/// Spinning often yields, so it is taken to be in the kernel.
std::uint64_t run_figures::work_in_kernel() const {
  const thread_figures& all = kernel->traced;
  return std::min(all.in_kernel - std::min(all.spinning, all.in_kernel), work.value_or(0));
}

std::vector<std::pair<std::string_view, std::uint64_t>> run_figures::waits_by_reason() const {
  std::map<std::string_view, std::uint64_t> sums;
  for (const wait_figures& row : waits.rows) sums[reason_of(row)] += row.wait.total;
  std::vector<std::pair<std::string_view, std::uint64_t>> ranked(sums.begin(), sums.end());
  std::ranges::stable_sort(ranked, std::greater{}, [](const auto& each) { return each.second; });
  return ranked;
}

std::string_view run_figures::name_of(stop_reason why) const {
  const std::string_view name = its_dialect->name_of(why);
  return name.empty() ? "unknown" : name;
}

std::optional<std::pair<std::string, std::uint64_t>>
run_figures::main_cause_of(const wait_figures& row) const {
  // A scheduler logs no waker for a join.
  if (row.why.detail == stop_detail::join && !row.place->is_of_tasks() &&
      std::ranges::all_of(
          row.causes, [](const auto& each) { return each.first.thread == thread_table::nobody; }))
    return std::pair("the tasks at " + row.place->name.title, row.wait.total);
  if (row.causes.empty()) return std::nullopt;
  struct like_causes {
    const std::pair<wait_cause, std::uint64_t>* greatest = nullptr;
    std::size_t count = 0;
    std::uint64_t sum = 0;
  };
  std::map<std::pair<std::string_view, std::uint32_t>, like_causes> by_kind;
  for (const auto& each : row.causes) {
    like_causes& its = by_kind[{threads[each.first.thread].kind,
                                each.first.hold != nullptr ? each.first.hold->index + 1 : 0}];
    its = {its.count == 0 ? &each : its.greatest, its.count + 1, its.sum + each.second};
  }
  const auto [greatest, count, sum] = std::ranges::max_element(by_kind, {}, [](const auto& each) {
                                        return each.second.sum;
                                      })->second;
  const auto [top, time] = *greatest;
  if (ratio(sum, row.wait.total) < threshold::negligible) return std::nullopt;
  if (top.thread == thread_table::nobody) return std::pair("the outside world", time);
  const named_thread& thread = threads[top.thread];
  const std::string place =
      top.hold != nullptr && top.hold->index != 0 ? " at " + top.hold->name.title : "";
  if (count == 1 || ratio(time, row.wait.total) >= threshold::most)
    return std::pair(thread.name + place, time);
  return std::pair(several_in_words(count, thread.kind) + place, sum);
}

std::uint64_t run_figures::work_under_lock() const {
  std::uint64_t most = 0;
  for (const lock_figures& each : locks) most = std::max(each.exclusive_work, most);
  return std::min(most, work.value_or(0));
}

std::optional<double> run_figures::speedup_limit_of_gc() const {
  return gc.pauses.total != 0
             ? std::optional(ratio(work.value_or(0) + gc.pauses.total, gc.pauses.total))
             : std::nullopt;
}

engine_figures run_figures::all_engines() const {
  engine_figures all;
  for (const engine_figures& each : use.engines) {
    std::ranges::transform(all.budget.times, each.budget.times, all.budget.times.begin(),
                           std::plus{});
    all.runs += each.runs;
    all.steals += each.steals;
    all.searches += each.searches;
    all.successful_searches += each.successful_searches;
  }
  return all;
}

std::vector<const site*> run_figures::critical_sites() const {
  const auto on_path = [this](const site& each) { return span ? each.figures.critical : 0; };
  return ranked(*sites, on_path, on_path);
}

std::vector<const site*> run_figures::fork_sites() const {
  return ranked(
      *sites, [](const site& each) { return each.index != 0 ? each.count() : 0; },
      [](const site& each) { return each.work(); });
}

std::vector<const site*> run_figures::future_sites() const {
  return ranked(
      *sites,
      [](const site& each) { return each.figures.futures.count + each.figures.futures.reads; },
      [](const site& each) { return each.figures.futures.blocked; });
}

std::vector<const site*> run_figures::scope_sites() const {
  return ranked(
      *sites, [](const site& each) { return each.figures.scopes.duration.count; },
      [](const site& each) { return each.figures.own_in_scope; });
}

std::vector<const site*> run_figures::lock_sites() const {
  return ranked(
      *sites, [](const site& each) { return each.figures.lock_waits.count; },
      [](const site& each) { return each.figures.lock_waits.total; });
}

} // namespace tscope::eventlog
