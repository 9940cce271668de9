#include "viewer/rows.hpp"

#include <fmt/format.h>

namespace tscope::viewer {
namespace {

using namespace eventlog;

struct row {
  /// In the order of their starts.
  std::vector<const named_thread*> threads;
  const named_thread* busiest = nullptr;
  std::uint64_t cpu = 0;
  std::string name;
  std::string group;
  /// Its processes do little but wait for others.
  bool is_aside = false;
};

std::uint64_t cpu_time_of(const named_thread& thread, const run_figures& run) {
  return thread.account ? run.kernel->threads[*thread.account].cpu : 0;
}

std::vector<row> rows_in(const run_figures& run) {
  std::vector<row> rows(run.engines());
  for (const named_thread& each : run.threads) {
    if (each.engine >= rows.size() || each.pid == 0) continue;
    row& its = rows[each.engine];
    its.threads.push_back(&each);
    its.cpu += cpu_time_of(each, run);
    if (its.busiest == nullptr || cpu_time_of(each, run) > cpu_time_of(*its.busiest, run))
      its.busiest = &each;
  }
  for (row& each : rows) std::ranges::stable_sort(each.threads, {}, &named_thread::since);
  return rows;
}

std::map<std::uint32_t, std::string> processes_in(const run_figures& run) {
  std::map<std::uint32_t, std::string> names;
  for (const named_thread& each : run.threads)
    if (each.pid != 0) names.try_emplace(each.pid, fmt::format("process {}", each.pid));
  for (const rank_figures& each : run.job.ranks)
    names[run.threads[each.thread].pid] = fmt::format("rank {}", each.rank);
  return names;
}

/// A row is named for its busiest thread. Threads are grouped by their process, or where there is
/// only one, by their kind.
void name_all(std::vector<row>& rows, const run_figures& run) {
  std::map<std::uint32_t, std::string> processes = processes_in(run);
  std::uint64_t most = 0;
  for (const row& each : rows) most = std::max(each.cpu, most);
  for (row& each : rows) {
    const std::string engine = fmt::format("engine {}", &each - rows.data());
    const named_thread* const its = each.busiest;
    each.group = its != nullptr && processes.size() > 1 ? processes[its->pid] : "engines";
    if (its == nullptr || !run.kernel || !run.kernel->is_recorded) {
      each.name = its == nullptr || its->name == engine ? engine : engine + ": " + its->name;
      continue;
    }
    each.name =
        its->name +
        (each.threads.size() > 1 ? fmt::format(" and {} more", each.threads.size() - 1) : "");
    if (run.has_commands()) {
      each.is_aside = ratio(each.cpu, most) < threshold::worth_naming;
      each.group = each.is_aside ? "mostly waiting" : "commands";
    } else if (processes.size() == 1) {
      each.group = its->kind;
    }
  }
}

} // namespace

void write_rows(json_writer& json, const run_figures& run, std::span<const std::uint8_t> depths) {
  constexpr std::size_t most_threads_listed = 50'000;
  std::vector<row> rows = rows_in(run);
  name_all(rows, run);
  json.objects(rows, [&](const row& each) {
    json("name", each.name)("group", each.group)("is_aside", each.is_aside);
    json("depth", unsigned{depths[static_cast<std::size_t>(&each - rows.data())]});
    const std::span listed = run.threads.size() <= most_threads_listed
                                 ? std::span(each.threads)
                                 : std::span<const named_thread* const>();
    json.key("threads").objects(listed, [&](const named_thread* thread) {
      json("name", thread->name)("id", thread->tid());
      json("since", std::max(thread->since, run.window.from) - run.window.from);
    });
  });
}

} // namespace tscope::viewer
