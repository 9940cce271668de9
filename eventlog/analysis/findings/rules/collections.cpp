#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

void find_pauses(findings& found) {
  const gc_figures& gc = found.run().gc;
  found.add(static_cast<double>(gc.pauses.total),
            {.kind = "gc",
             .example = gc.longest.window,
             .text = fmt::format("{} garbage collections take {}, which limits speedup to {:.1f} "
                                 "unless they get faster too.",
                                 with_commas(gc.pauses.count), found.of_run(gc.pauses.total),
                                 found.run().speedup_limit_of_gc().value_or(0)),
             .remedy = fmt::format("Allocate less, or enlarge the allocation area{}.",
                                   found.run().its_dialect->advice_on_gc().to_collect_less_often)});
}

std::string remedy_for_gc_sync(const dialect::gc_advice& advice, bool is_behind_contexts) {
  const std::string first = is_behind_contexts
                                ? std::string(advice.to_stop_sooner)
                                : fmt::format("Use no more engines than there are free CPUs{}.",
                                              advice.to_use_fewer_engines);
  return fmt::format("{} Or collect less often{}.", first, advice.to_collect_less_often);
}

void find_gc_sync(findings& found) {
  const run_figures& run = found.run();
  const gc_sync_figures& sync = run.gc.sync;
  const bool is_behind_contexts = ratio(sync.behind_contexts, sync.waits.total) > threshold::most;
  const bool has_culprit = is_behind_contexts && !run.slowest_to_stop.empty();
  const std::string cause = is_behind_contexts
                                ? "a thread that keeps running"
                                : "engines that run nothing, and are slow to wake or have no CPU";
  found.add(static_cast<double>(sync.waits.total) - ratio(sync.work, found.engines()),
            {.kind = "gc_sync",
             .example = sync.longest.window,
             .text = fmt::format("GC synchronisation takes {}: engines that are ready to collect "
                                 "wait mostly for {}. The longest wait is {}{}.",
                                 found.of_run(sync.waits.total), cause, brief_time(sync.waits.most),
                                 has_culprit ? ", for \"" + run.slowest_to_stop + "\"" : ""),
             .remedy = remedy_for_gc_sync(run.its_dialect->advice_on_gc(), is_behind_contexts),
             .thread = has_culprit ? std::optional(run.slowest_to_stop) : std::nullopt},
            threshold::worth_naming);
}

/// For a runtime that logs no collections. What it does beside the program costs nothing while a
/// core is idle.
void find_sampled_collections(findings& found) {
  const run_figures& run = found.run();
  if (!run.critical) return;
  const auto share_in = [](const auto& threads) {
    samples_by_function all;
    for (const auto& each : threads) add_samples(all, each.samples);
    const std::uint64_t count = count_of(all);
    return ratio(all[std::string(collector_name)], count);
  };
  const double share = share_in(run.threads);
  const double on_path = share_in(run.critical->threads);
  const double work = share * static_cast<double>(*run.work);
  std::set<std::uint32_t> collectors;
  for (std::uint32_t each = 0; each < run.threads.size(); ++each)
    if (run.threads[each].kind == "collector") collectors.insert(each);
  found.add(
      std::max(on_path * static_cast<double>(run.critical->on_cpu),
               work / found.cores() - found.idle_time()),
      {.kind = "gc",
       .text = fmt::format("The garbage collector has {} of the work, and {} of the critical path.",
                           percentage(share), percentage(on_path)),
       .remedy = "Allocate less, or give it a larger heap or young generation.",
       .explains = {.threads = collectors, .work = whole_number(work)}});
}

void find_collections(findings& found) {
  find_sampled_collections(found);
  find_pauses(found);
  find_gc_sync(found);
}

} // namespace

const rule rules::collections{generality::mechanism, find_collections};

} // namespace tscope::eventlog
