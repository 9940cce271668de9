// The thread, or the pool of like threads, for which the rest of a pipeline waits again and again.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// How long each thread takes over its own part, which may be to sleep.
std::vector<std::uint64_t> loads_in(const run_figures& run) {
  std::vector<std::uint64_t> loads = run.critical->work_by_thread;
  loads.resize(run.threads.size());
  for (const thread_on_path& each : run.critical->threads)
    loads[each.thread] = std::max(loads[each.thread], each.on_cpu + each.asleep);
  return loads;
}

/// A program's forks and threads all go by its name, and mostly have other jobs than it has.
bool are_alike(const named_thread& one, const named_thread& other, const run_figures& run) {
  const auto role_of = [](const named_thread& each) {
    return std::pair(each.pid == each.tid(), each.name.find(" [fork]") != std::string::npos);
  };
  return one.kind == other.kind && (!run.has_commands() || role_of(one) == role_of(other));
}

/// Who waits for a stage, by the kind of thread.
struct waiting_for_stage {
  std::uint64_t time = 0;
  std::uint64_t wake_ups = 0;
  std::string text;

  waiting_for_stage(const run_figures& run, const std::set<std::uint32_t>& stage) {
    struct sum {
      std::uint64_t time = 0;
      std::set<std::uint32_t> threads;
      const held_up* longest = nullptr;
    };
    std::map<std::string, sum> by_kind;
    for (const held_up& each : run.waits.between_threads) {
      // An idle thread waits once, for the end, whatever it did as it started.
      const bool is_idle = run.waits.rows[each.row].wait.count < threshold::least_hand_overs ||
                           run.share_of_run(each.longest) >= threshold::most;
      if (!stage.contains(each.cause) || stage.contains(each.waiter) || is_idle) continue;
      sum& own = by_kind[run.threads[each.waiter].kind];
      own.time += each.time;
      own.threads.insert(each.waiter);
      if (own.longest == nullptr || each.time > own.longest->time) own.longest = &each;
      time += each.time;
      wake_ups += each.wake_ups;
    }
    std::vector<sum> ranked;
    for (const auto& [kind, own] : by_kind)
      if (ratio(own.time, time) >= threshold::worth_naming) ranked.push_back(own);
    std::ranges::stable_sort(ranked, std::greater{}, &sum::time);
    ranked.resize(std::min<std::size_t>(ranked.size(), 3));
    for (const sum& each : ranked) {
      const named_thread& waiter = run.threads[each.longest->waiter];
      const site& place = *run.waits.rows[each.longest->row].place;
      text += fmt::format("{}{} {}{}", text.empty() ? "" : "; ",
                          each.threads.size() == 1
                              ? waiter.name
                              : run.several_in_words(each.threads.size(), waiter.kind),
                          brief_time(each.time), at_site(place));
    }
  }
};

void find_slow_stage(findings& found) {
  const run_figures& run = found.run();
  if (!run.is_of_threads() || found.has("turns")) return;
  const std::vector<std::uint64_t> loads = loads_in(run);
  const auto slowest = static_cast<std::uint32_t>(std::ranges::max_element(loads) - loads.begin());
  std::set<std::uint32_t> stage;
  samples_by_function samples;
  std::uint64_t next_load = 0;
  for (std::uint32_t each = 0; each < loads.size(); ++each) {
    const named_thread& thread = run.threads[each];
    if (!are_alike(thread, run.threads[slowest], run) ||
        ratio(loads[each], loads[slowest]) < threshold::load_of_like_threads) {
      next_load = std::max(loads[each], next_load);
      continue;
    }
    stage.insert(each);
    add_samples(samples, thread.samples);
  }
  const waiting_for_stage others(run, stage);
  std::uint64_t on_path = 0;
  std::uint64_t asleep = 0;
  for (const thread_on_path& each : run.critical->threads) {
    if (!stage.contains(each.thread)) continue;
    on_path += each.time;
    asleep += each.asleep;
  }
  // Where the outside world sets the pace, a faster stage would only wait longer.
  if (others.wake_ups < threshold::least_hand_overs ||
      run.share_of_run(others.time) < threshold::worth_a_finding ||
      run.critical->outside > loads[slowest])
    return;

  // A pool whose threads mostly wait for others is held back itself.
  if (stage.size() > 1 &&
      run.share_of_run(loads[slowest]) * std::max(ratio(stage.size(), found.cores()), 1.0) <
          threshold::most)
    return;
  // One thread limits the program on any machine, and a pool only while cores are idle.
  const double shared_evenly = static_cast<double>(*run.work) / found.cores();
  const double at_stake =
      stage.size() == 1
          ? static_cast<double>(loads[slowest]) -
                std::max(static_cast<double>(next_load), shared_evenly / threshold::enough_slack)
          : std::min(static_cast<double>(run.elapsed()) - static_cast<double>(next_load),
                     found.idle_time() - found.at_stake_in("lock")) *
                ratio(on_path, run.elapsed());
  const named_thread& named = run.threads[slowest];
  found.add(
      std::min(at_stake, static_cast<double>(others.time)),
      {.kind = "stage",
       .text = fmt::format("{} the others back: {} {} for {}.{} Waiting for {}: {}.",
                           stage.size() == 1
                               ? "The " + run.one_in_words(named.name) + " holds"
                               : "The " + run.several_in_words(stage.size(), named.kind) + " hold",
                           stage.size() == 1 ? "it is" : "each is",
                           ratio(asleep, on_path) >= threshold::most ? "mostly asleep" : "busy",
                           found.of_run(loads[slowest]),
                           named_functions(stage.size() == 1 ? " It runs" : " They run", samples),
                           stage.size() == 1 ? "it" : "them", others.text),
       .remedy = "Speed up this stage, or share its work among more threads.",
       .thread = named.name,
       .explains = {.threads = stage}});
}

} // namespace

const rule rules::slow_stage{generality::bottleneck, find_slow_stage};

} // namespace tscope::eventlog
