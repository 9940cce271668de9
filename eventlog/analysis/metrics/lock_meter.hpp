#pragma once

#include "analysis/graph/signals.hpp"

namespace tscope::eventlog {

/// Waits for locks, by the site that waited.
struct lock_meter {
  static void on(const graph::state_changed& changed) {
    const graph::context& waiter = *changed.of;
    if (changed.from != context_state::blocked || !waiter.stopped_for_lock()) return;
    site_figures& figures = waiter.place_of_wait().figures;
    figures.lock_waits.add(waiter.since - changed.since);
    figures.longest_lock_wait.offer(changed.since, waiter.since);
  }
};

} // namespace tscope::eventlog
