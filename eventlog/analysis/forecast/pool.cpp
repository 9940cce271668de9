#include "analysis/forecast/pool.hpp"

#include <ranges>

namespace tscope::eventlog {
namespace {

/// Unnamed threads all have their program's name, so samples tell better where there are enough.
bool are_alike(const run_figures& run, const named_thread& leader, const named_thread& other) {
  const std::uint64_t fewer = std::min(count_of(other.samples), count_of(leader.samples));
  if (fewer < replay::sample_table::enough || (run.has_commands() && other.pid == other.tid()))
    return leader.family() == other.family();
  std::uint64_t shared = 0;
  for (const auto& [function, count] : other.samples)
    if (const auto found = leader.samples.find(function); found != leader.samples.end())
      shared += std::min(count, found->second);
  return ratio(shared, fewer) >= threshold::samples_of_like_threads;
}

unsigned most_alive_of(const run_figures& run, const std::vector<bool>& members) {
  std::vector<std::pair<std::uint64_t, int>> changes;
  for (std::uint32_t index = 0; index < members.size(); ++index) {
    if (!members[index]) continue;
    const named_thread& thread = run.threads[index];
    changes.emplace_back(thread.since, 1);
    if (thread.account) changes.emplace_back(run.kernel->threads[*thread.account].until, -1);
  }
  std::ranges::sort(changes);
  level alive;
  for (const auto& [time, change] : changes) change > 0 ? alive.rise() : alive.fall();
  return static_cast<unsigned>(alive.peak);
}

/// The stages of a pipeline are no pool, even if they are one program.
std::set<std::uint32_t> piped_to(const run_figures& run, std::uint32_t thread) {
  std::set<std::uint32_t> others;
  for (const held_up& each : run.waits.between_threads)
    if (run.waits.rows[each.row].why.detail == stop_detail::own_pipe &&
        each.wake_ups >= threshold::least_hand_overs && each.waiter != each.cause &&
        (each.waiter == thread || each.cause == thread))
      others.insert(each.waiter == thread ? each.cause : each.waiter);
  return others;
}

bool is_helper(const run_figures& run, const named_thread& thread) {
  return run.kernel && thread.account && run.kernel->threads[*thread.account].is_helper;
}

/// Marks the threads that are like the leader. Gives their crowded work, and how many of the busy
/// ones lived at once.
std::pair<double, unsigned> gather(const run_figures& run, const std::vector<double>& crowded,
                                   std::uint32_t leader, std::vector<bool>& members) {
  // Of many threads on few CPUs, some get next to no turn.
  const bool counts_all = run.was_told_of_more();
  const std::set<std::uint32_t> stages = piped_to(run, leader);
  std::vector<bool> are_busy(crowded.size());
  double work = 0;
  for (std::uint32_t index = thread_table::others + 1; index < crowded.size(); ++index) {
    const named_thread& each = run.threads[index];
    members[index] = crowded[index] > 0 && (counts_all || !is_helper(run, each)) &&
                     !stages.contains(index) && are_alike(run, run.threads[leader], each);
    if (!members[index]) continue;
    are_busy[index] = counts_all || crowded[index] >= threshold::load_in_a_pool * crowded[leader];
    work += crowded[index];
  }
  return {work, most_alive_of(run, are_busy)};
}

} // namespace

std::optional<thread_pool> pool_sized_by_machine(const run_figures& run) {
  // A pool's threads are among the busiest, though a serial stage may be busier.
  constexpr std::size_t most_leaders = 4;
  if (!run.is_of_threads() || !run.cpus) return std::nullopt;
  const auto cpus = static_cast<unsigned>(std::ceil(*run.cpus));
  const unsigned believed = std::max(run.as_cpus, cpus);
  const bool is_crowded = run.kernel && run.kernel->is_crowded();

  std::vector<double> crowded(run.threads.size());
  for (const replay::step& each : run.steps.steps)
    if (!each.is_killed)
      crowded[run.steps.activities[each.activity].thread] +=
          static_cast<double>(each.open.crowded) * each.takes.work;
  std::vector<std::uint32_t> leaders(std::min(most_leaders, crowded.size()));
  std::ranges::partial_sort_copy(
      std::views::iota(0U, static_cast<std::uint32_t>(crowded.size())), leaders,
      [&](std::uint32_t one, std::uint32_t other) { return crowded[one] > crowded[other]; });

  for (const std::uint32_t leader : leaders) {
    thread_pool pool{std::vector<bool>(crowded.size()), run.threads[leader].kind};
    const auto [work, alive] = gather(run, crowded, leader, pool.members);
    // More threads than that which all want to run were the user's choice.
    const bool fits_machine =
        alive >= cpus && (!is_crowded || alive <= believed + threshold::spare_threads_of_a_pool);
    pool.size = is_crowded ? alive : cpus;
    // On a busy machine, threads that only take turns also all want a CPU at times.
    const bool overlap =
        static_cast<double>(*run.work - *run.span) >= threshold::most * work * (1 - 1.0 / cpus);
    // One thread is no pool in a program that has others at work beside it.
    if (alive == 1 && run.share_of_work(run.work_of(leader)) < threshold::busy_enough) continue;
    pool.follows_machine = alive + threshold::spare_threads_of_a_pool >= believed;
    if (run.was_told_of_more() && pool.follows_machine) pool.size = std::max(alive, believed);
    if (fits_machine && overlap && work / run.capacity() >= threshold::worth_a_finding) return pool;
  }
  return std::nullopt;
}

} // namespace tscope::eventlog
