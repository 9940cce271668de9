#pragma once

#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {

inline void find_collections(findings& found) {
  const gc_figures& gc = found.run().gc;
  found.add(static_cast<double>(gc.pauses.total),
            {.kind = "gc",
             .example = gc.longest.window,
             .text = fmt::format("{} garbage collections take {}, which limits speedup to {:.1f} "
                                 "unless they get faster too.",
                                 with_commas(gc.pauses.count), found.of_run(gc.pauses.total),
                                 found.run().speedup_limit_of_gc().value_or(0)),
             .remedy = found.run().its_dialect->is_haskell()
                           ? "Allocate less, or enlarge the allocation area, as with +RTS -A64m."
                           : "Allocate less, or enlarge the allocation area."});
}

inline const char* remedy_for_gc_sync(bool is_haskell, bool is_behind_contexts) {
  if (!is_haskell)
    return is_behind_contexts
               ? "Check for a request more often, or collect less often."
               : "Use no more engines than there are free CPUs, or collect less often.";
  return is_behind_contexts
             ? "A thread stops only when it allocates, so compile its tight loops with "
               "-fno-omit-yields, and make long foreign calls safe ones. Or collect less often, "
               "with +RTS -A64m."
             : "Give +RTS -N no more than the CPUs that are free. Or collect less often with "
               "-A64m, "
               "or with fewer engines with -qn or -qg.";
}

inline void find_gc_sync(findings& found) {
  const run_figures& run = found.run();
  const gc_sync_figures& sync = run.gc.sync;
  const bool is_behind_contexts = 2 * sync.behind_contexts > sync.waits.total;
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
             .remedy = remedy_for_gc_sync(run.its_dialect->is_haskell(), is_behind_contexts),
             .thread = has_culprit ? std::optional(run.slowest_to_stop) : std::nullopt},
            findings::least_share / 2);
}

} // namespace tscope::eventlog
