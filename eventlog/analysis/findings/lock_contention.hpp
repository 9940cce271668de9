#pragma once

#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/core.h>

namespace tscope::eventlog {

inline void find_lock_contention(findings& found) {
  for (const site* place : found.run().lock_sites()) {
    const moments& waits = place->figures.lock_waits;
    found.add(found.share_of_idle_cores(waits.total),
              {.kind = "lock",
               .place = place,
               .example = place->figures.longest_lock_wait.window,
               .text = fmt::format("Threads wait {} in all for a lock{}, {} times.",
                                   brief_time(waits.total),
                                   place->index != 0 ? " at " + place->name.described() : "",
                                   with_commas(waits.count)),
               .remedy = "Hold it for less time, or give each thread data of its own."});
  }
}

} // namespace tscope::eventlog
