#pragma once

#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/core.h>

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
             .remedy = "Allocate less, or enlarge the allocation area."});
}

} // namespace tscope::eventlog
