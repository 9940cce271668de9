#pragma once

#include "timeline/graph/signals.hpp"

namespace tscope::eventlog {

/// The figures of scopes, by their site.
class scope_meter {
public:
  explicit scope_meter(site_table& sites) : sites_(&sites) {}

  static void on(const graph::strand& work) {
    if (work.scope != nullptr && !work.has_folded_scope)
      work.scope->figures.own_in_scope += work.cpu_time;
  }

  static void on(const graph::scope_closed& closed) {
    const graph::open_scope& scope = *closed.scope;
    scope_figures& figures = scope.place->figures.scopes;
    if (scope.is_outermost) figures.running += closed.of->ran - scope.ran_before;
    if (!scope.place->is_marked) add(figures, closed.time - scope.began_at, scope.is_outermost);
  }

  void on(instant at, marked_scope_ended ended) {
    add(sites_->by_id(ended.site).figures.scopes, at.time - ended.began_at, ended.is_outermost);
  }

private:
  static void add(scope_figures& figures, std::uint64_t duration, bool is_outermost) {
    figures.duration.add(duration);
    figures.durations.add(duration);
    if (is_outermost) figures.total += duration;
  }

  site_table* sites_;
};

} // namespace tscope::eventlog
