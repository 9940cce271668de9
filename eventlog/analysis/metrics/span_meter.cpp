#include "analysis/metrics/span_meter.hpp"

namespace tscope::eventlog {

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
