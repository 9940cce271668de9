// Adds what a folded log has only as sums to the figures of its sites.
#pragma once

#include "timeline/graph/signals.hpp"

namespace tscope::eventlog {

struct fold_meter {
  static void on(const graph::summed<site_folded>& folded) {
    site_figures& figures = folded.place->figures;
    figures.own_work += folded.sums.own_work;
    figures.own_in_scope += folded.sums.own_in_scope;
    figures.conjuncts.sparks += folded.sums.sparks;
    figures.conjuncts.as_spark += folded.sums.as_spark;
    figures.conjuncts.blocked += folded.sums.blocked;
    figures.conjuncts.until_join += folded.sums.until_join;
  }

  static void on(const graph::summed<outermost_folded>& folded) {
    const outermost_folded& sums = folded.sums;
    site_figures& figures = folded.place->figures;
    if (sums.kind == folded_kind::scope) {
      figures.scopes.total += sums.duration;
      figures.scopes.running += sums.work;
      return;
    }
    figures.conjunctions.outermost += sums.count;
    figures.conjunctions.outermost_duration += sums.duration;
    figures.conjunctions.work += sums.work;
    figures.conjunctions.span += sums.span;
  }

  static void on(const graph::summed<durations_folded>& folded) {
    const durations_folded& sums = folded.sums;
    site_figures& figures = folded.place->figures;
    const moments all = graph::moments_of(sums);
    const auto add_to = [&](auto& histogram) {
      sums.for_each_bucket(
          [&](std::uint64_t duration, std::uint64_t count) { histogram.add(duration, count); });
    };
    switch (sums.kind) {
    case folded_kind::conjunction:
      figures.conjunctions.duration.include(all);
      figures.conjunctions.ended_at_home += sums.count;
      break;
    case folded_kind::conjunct:
      figures.conjuncts.size.include(all);
      add_to(figures.conjuncts.sizes);
      break;
    case folded_kind::scope:
      figures.scopes.duration.include(all);
      add_to(figures.scopes.durations);
      break;
    case folded_kind::lock_wait: figures.lock_waits.include(all); break;
    }
  }
};

} // namespace tscope::eventlog
