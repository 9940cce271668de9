#include "timeline/cpu/work_clock.hpp"

namespace tscope::eventlog {

work_clock::work_clock(std::vector<std::vector<work_segment>> segments) : lanes_(segments.size()) {
  for (std::size_t engine = 0; engine < segments.size(); ++engine) {
    std::vector<placed_segment>& placed = lanes_[engine].segments;
    std::uint64_t ran = 0;
    std::uint64_t worked = 0;
    const auto place = [&](work_segment next) {
      if (next.to <= ran) return;
      next.from = std::exchange(ran, next.to);
      placed.push_back({next, worked, ratio(next.work, next.to - next.from)});
      worked += next.work;
    };
    std::ranges::sort(segments[engine], {}, &work_segment::from);
    for (const work_segment& each : segments[engine]) {
      place({.to = each.from, .work = each.from - ran});
      place(each);
    }
    constexpr std::uint64_t no_end = ~std::uint64_t{0};
    place({.to = no_end, .work = no_end - ran});
    lanes_[engine].present = placed.data();
  }
}

std::uint64_t work_clock::wait_in_transfer(std::uint16_t engine, std::uint64_t length) const {
  if (engine >= lanes_.size()) return length;
  const work_segment& present = *lanes_[engine].present;
  const std::uint64_t work = whole_number(present.share_of_transfers * static_cast<double>(length));
  return length - std::min({work, present.in_transfers, length});
}

std::uint64_t work_clock::work_until(std::uint16_t engine, std::uint64_t ran) const {
  const lane& its = lanes_[engine];
  if (ran > its.present->from && ran <= its.present->to) [[likely]]
    return its.present->work_until(ran);
  return std::ranges::lower_bound(its.segments, ran, {}, &work_segment::to)->work_until(ran);
}

} // namespace tscope::eventlog
