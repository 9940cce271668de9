#include "analysis/path/span_meter.hpp"

namespace tscope::eventlog {

/// Its span is exact, but not by site: what is not the context's own goes to the last site and
/// scope that were folded.
void span_meter::on(const graph::folded_strand& work) {
  if (!work.is_of_run) return;
  const stretch_folded& sums = work.sums;
  const graph::context& doer = *work.of;
  const std::uint64_t own = sums.work - sums.in_sites;
  chains_.note_run(chain_of(doer.head), doer.engine, {work.at.time - sums.length, work.at.time});
  const auto extend = [&](const site& place, const site* scope, std::uint64_t time) {
    chains_.extend(chain_of(doer.head), {{place.index, scope != nullptr ? scope->index : 0}, time});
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

std::uint64_t span_meter::finish(std::deque<site>& sites) const {
  for (const auto& [to, time] : chains_.parts(longest)) {
    if (to.scope == charge::handed_on) {
      sites[to.site].figures.handed_on += time;
      continue;
    }
    sites[to.site].figures.critical += time;
    if (to.scope != 0) sites[to.scope].figures.critical_in_scope += time;
  }
  return chains_.length(longest);
}

} // namespace tscope::eventlog
