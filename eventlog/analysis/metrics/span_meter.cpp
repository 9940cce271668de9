#include "analysis/metrics/span_meter.hpp"

namespace tscope::eventlog {

/// Its span is exact, but not by site: what is not the context's own goes to the last site and
/// scope that were folded.
void span_meter::on(const graph::folded_strand& work) {
  const stretch_folded& sums = work.sums;
  const graph::context& doer = *work.of;
  const auto share_of = [](const site* place) {
    return place != nullptr ? place->what_if_share : 1;
  };
  const std::uint64_t own = sums.work - sums.in_sites;
  what_if_work_ += static_cast<double>(sums.work) +
                   (share_of(doer.part.place) - 1) * static_cast<double>(own) +
                   (share_of(doer.scope) - 1) * static_cast<double>(sums.work - sums.in_scopes);
  if (!work.is_of_run) return;

  const auto extend = [&](const site& place, const site* scope, std::uint64_t time) {
    chains_.extend(chain_of(doer.head), {{place.index, scope != nullptr ? scope->index : 0}, time},
                   place.what_if_share * share_of(scope) * static_cast<double>(time));
  };
  const auto extend_by_scope = [&](const site& place, std::uint64_t time) {
    const auto in_folded =
        static_cast<std::uint64_t>(static_cast<double>(time) * ratio(sums.in_scopes, sums.work));
    extend(place, work.scope, std::min(in_folded, time));
    extend(place, doer.scope, time - std::min(in_folded, time));
  };
  const std::uint64_t outside = work.place != nullptr ? std::min(own, sums.span) : sums.span;
  extend_by_scope(*doer.part.place, outside);
  if (work.place != nullptr) extend_by_scope(*work.place, sums.span - outside);
}

span_figures span_meter::finish(std::deque<site>& sites) const {
  const std::vector<charged_time> parts = chains_.parts(longest);
  for (const auto& [to, time] : parts) {
    if (to.scope == charge::handed_on) {
      sites[to.site].figures.handed_on += time;
      continue;
    }
    sites[to.site].figures.critical += time;
    if (to.scope != 0) sites[to.scope].figures.critical_in_scope += time;
  }

  span_figures span{.length = chains_.length(longest),
                    .what_if_work = what_if_work_,
                    .what_if_length = chains_.what_if_length(longest)};
  for (const auto& [to, time] : parts) {
    if (to.scope == charge::handed_on) continue;
    const site& place = sites[to.site];
    const double what_if_time = static_cast<double>(time) * place.what_if_share *
                                (to.scope != 0 ? sites[to.scope].what_if_share : 1);
    const double firm_share = 1 - ratio(place.divisible(), place.figures.critical);
    span.least += firm_share * static_cast<double>(time);
    span.what_if_least += firm_share * what_if_time;
    if (to.site == 0) span.what_if_serial += what_if_time;
  }
  // Any team does a little outside its loops and tasks.
  if (span.least >= 0.99 * static_cast<double>(span.length)) {
    span.least = static_cast<double>(span.length);
    span.what_if_least = span.what_if_length;
  }
  return span;
}

} // namespace tscope::eventlog
