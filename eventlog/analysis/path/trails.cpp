#include "analysis/path/trails.hpp"

#include <algorithm>

namespace tscope::eventlog {
namespace {

void join_legs(leg& earlier, const leg& later) {
  if (later.to - later.from > earlier.to - earlier.from) earlier.engine = later.engine;
  earlier.to = later.to;
  earlier.is_coarse = true;
}

} // namespace

void trails::begin_leg(leg& last, leg next) {
  constexpr std::size_t most_kept = 400'000;
  if (last.to != 0 && next.to - last.from <= grain_) {
    join_legs(last, next);
    return;
  }
  if (last.to != 0) {
    next.before = static_cast<std::uint32_t>(earlier_.size());
    earlier_.push_back(last);
  }
  last = next;
  if (earlier_.size() < compact_at_) return;
  compact();
  if (earlier_.size() > most_kept) coarsen_to(most_kept / 2);
  compact_at_ = 2 * earlier_.size() + latest_.size() + least_to_compact;
}

/// Drops the legs that no trail leads to. One that only a single later leg leads to may join that.
void trails::compact() {
  constexpr std::uint8_t several = 2;
  std::vector<std::uint8_t> users(earlier_.size());
  for (const leg& each : latest_)
    if (each.before != none) users[each.before] = several;
  for (std::size_t at = earlier_.size(); at-- > 0;)
    if (const std::uint32_t before = earlier_[at].before; users[at] != 0 && before != none)
      users[before] = users[before] == 0 ? 1 : several;

  std::vector<std::uint32_t> moved_to(earlier_.size());
  std::uint32_t kept = 0;
  for (std::size_t at = 0; at < earlier_.size(); ++at) {
    if (users[at] == 0) continue;
    leg each = earlier_[at];
    const bool may_join = each.before != none && users[each.before] == 1;
    if (each.before != none) each.before = moved_to[each.before];
    if (may_join && each.to - earlier_[each.before].from <= grain_) {
      join_legs(earlier_[each.before], each);
      moved_to[at] = each.before;
    } else {
      earlier_[kept] = each;
      moved_to[at] = kept++;
    }
  }
  earlier_.resize(kept);
  for (leg& each : latest_)
    if (each.before != none) each.before = moved_to[each.before];
}

void trails::coarsen_to(std::size_t most) {
  const auto [first, last] = std::ranges::minmax(earlier_, {}, &leg::from);
  const std::uint64_t whole = last.from - first.from;
  while (earlier_.size() > most && grain_ < whole) {
    grain_ = std::max({2 * grain_, whole / most, std::uint64_t{1}});
    compact();
  }
}

std::vector<leg> trails::legs_of(std::uint32_t one, std::size_t most) {
  latest_ = {latest_[one]};
  compact();
  if (earlier_.size() > most) coarsen_to(most);
  if (latest_.front().to != 0) earlier_.push_back(latest_.front());
  return std::move(earlier_);
}

} // namespace tscope::eventlog
