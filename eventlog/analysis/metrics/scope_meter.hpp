#pragma once

#include "analysis/graph/signals.hpp"

namespace tscope::eventlog {

/// The figures of scopes, by their site.
struct scope_meter {
  static void on(const graph::strand& work) {
    if (site* scope = work.of->scope) scope->figures.own_in_scope += work.cpu_time;
  }

  static void on(const graph::scope_closed& closed) {
    const graph::open_scope& scope = *closed.scope;
    const std::uint64_t duration = closed.time - scope.began_at;
    scope_figures& figures = scope.place->figures.scopes;
    figures.duration.add(duration);
    figures.durations.add(duration);
    if (!scope.is_outermost) return;
    figures.total += duration;
    figures.running += closed.of->ran - scope.ran_before;
  }
};

} // namespace tscope::eventlog
