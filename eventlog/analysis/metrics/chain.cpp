#include "analysis/metrics/chain.hpp"

#include <algorithm>

namespace tscope::eventlog {

std::vector<charged_time> chain::parts() const {
  std::vector<charged_time> all;
  all.reserve((earlier_ ? earlier_->size() : 0) + latest_.size());
  if (earlier_) all = *earlier_;
  for (const charged_time& each : latest_) {
    if (each.time == 0) continue;
    const auto place = std::ranges::lower_bound(all, each.to, {}, &charged_time::to);
    if (place != all.end() && place->to == each.to)
      place->time += each.time;
    else
      all.insert(place, each);
  }
  return all;
}

void chain::set_aside(charged_time next) {
  earlier_ = std::make_shared<const std::vector<charged_time>>(parts());
  latest_ = {next};
}

} // namespace tscope::eventlog
