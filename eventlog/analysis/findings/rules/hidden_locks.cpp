// A lock inside the C library, which no hook sees.
#include "analysis/findings/finding.hpp"
#include "analysis/forecast/slowed_work.hpp"
#include "text/name_parts.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

std::string_view remedy_for_call(std::string_view call) {
  static constexpr auto remedies = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"rand", "Give each thread a generator of its own, as with rand_r or <random>."},
      {"alloc", "Allocate less often, or let each thread have an arena: look at MALLOC_ARENA_MAX, "
                "or use jemalloc or mimalloc."},
      {"free", "Free memory on the thread that allocated it, look at MALLOC_ARENA_MAX, or use "
               "jemalloc or mimalloc."},
      {"time", "Convert times less often, or by arithmetic, as std::chrono's calendar does."},
      {"tz", "Convert times less often, or by arithmetic, as std::chrono's calendar does."},
      {"locale", "Make each thread's locale once, and keep it."},
  });
  for (const auto& [part, remedy] : remedies)
    if (call.find(part) != std::string_view::npos) return remedy;
  const bool is_of_stream =
      has_any_part(call, {"printf", "scanf", "put", "get", "fwrite", "fread", "_IO_"});
  return is_of_stream ? "Give each thread a stream of its own, or format into a buffer and write "
                        "that in large pieces."
                      : "Call it less often, or from one thread.";
}

void find_hidden_locks(findings& found) {
  const run_figures& run = found.run();
  // A sleeper in such a lock is blocked for no reason that a hook knows.
  std::uint64_t asleep = 0;
  for (const wait_figures& row : run.waits.rows)
    if (row.place->index == 0 &&
        (row.why.detail == stop_detail::futex || row.why.detail == stop_detail::unknown))
      asleep += row.wait.total - std::max(row.idle, row.while_busy);
  std::uint64_t of_all = 0;
  for (const auto& [call, lock] : run.busy.hidden_locks) of_all += cost_of(lock, run).time;

  // The calls of one family share their lock, as malloc and free do.
  struct family {
    lock_cost cost;
    samples_by_function calls;
    samples_by_code callers;
    std::set<std::uint32_t> threads;
  };
  std::map<std::string, family> by_caller;
  for (const auto& [call, lock] : run.busy.hidden_locks) {
    const lock_cost cost = cost_of(lock, run);
    if (cost.time == 0 || lock.callers.empty()) continue;
    family& its = by_caller[commonest(lock.callers).function];
    its.cost = {its.cost.time + cost.time, its.cost.in_kernel + cost.in_kernel};
    its.calls[call] = cost.time;
    its.callers.insert(lock.callers.begin(), lock.callers.end());
    its.threads.insert(lock.threads.begin(), lock.threads.end());
  }
  for (const auto& [caller, its] : by_caller) {
    std::string calls;
    for (const auto& [call, time] : ranked_functions(its.calls, 2))
      calls += (calls.empty() ? "" : " and ") + call.substr(0, 80);
    const std::uint64_t waited =
        whole_number(static_cast<double>(asleep) * ratio(its.cost.time, of_all));
    found.add(ratio(its.cost.time + waited, found.engines()),
              {.kind = "lock",
               .text = fmt::format("{} threads contend for a lock inside {}, called from {}. That "
                                   "takes {} of CPU time, {} of the work{}.",
                                   its.threads.size(), calls, commonest(its.callers).described(),
                                   brief_time(its.cost.time),
                                   percentage(std::min(run.share_of_work(its.cost.time), 1.0)),
                                   run.share_of_run(waited) >= threshold::worth_naming
                                       ? ", and they sleep for " + brief_time(waited)
                                       : ""),
               .remedy = std::string(remedy_for_call(commonest(its.calls))),
               .explains = {.threads = its.threads,
                            .work = its.cost.time - its.cost.in_kernel,
                            .work_in_kernel = its.cost.in_kernel}});
  }
}

} // namespace

const rule rules::hidden_locks{generality::mechanism, find_hidden_locks};

} // namespace tscope::eventlog
