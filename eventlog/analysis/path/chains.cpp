#include "analysis/path/chains.hpp"

namespace tscope::eventlog {

std::vector<charged_time> chains::parts(std::uint32_t of) const {
  std::map<path_key, std::uint64_t> sums;
  for (const charged_time& each : all_[of].latest)
    if (each.time != 0) sums[each.to] += each.time;
  for (std::uint32_t at = all_[of].earlier; at != none; at = earlier_[at].before)
    sums[earlier_[at].part.to] += earlier_[at].part.time;

  std::vector<charged_time> sorted;
  sorted.reserve(sums.size());
  for (const auto& [to, time] : sums) sorted.push_back({to, time});
  return sorted;
}

void chains::set_aside(chain& self, charged_time next) {
  earlier_.push_back({self.latest[0], self.earlier});
  self.earlier = static_cast<std::uint32_t>(earlier_.size() - 1);
  self.latest = {self.latest[1], next};
  if (earlier_.size() >= compact_at_) compact();
}

/// A part is kept where a chain or several other parts lead to it.
std::vector<chains::use> chains::find_uses() const {
  std::vector<use> uses(earlier_.size(), use::dropped);
  for (const chain& each : all_)
    if (each.earlier != none) uses[each.earlier] = use::kept;
  for (std::size_t at = earlier_.size(); at-- > 0;) {
    const std::uint32_t before = earlier_[at].before;
    if (uses[at] == use::dropped || before == none) continue;
    uses[before] = uses[before] == use::dropped ? use::passed_through : use::kept;
  }
  return uses;
}

/// The lists form a tree. This drops what no chain leads to, and between one branch and the next
/// keeps one sum for each key. The next time comes after as much again has been added, which
/// makes the cost constant for each part.
void chains::compact() {
  const std::vector<use> uses = find_uses();
  std::vector<earlier_part> fresh;
  std::vector<std::uint32_t> moved_to(earlier_.size());
  id_map<std::size_t> last_sum_of;
  for (std::uint32_t kept = 0; kept < earlier_.size(); ++kept) {
    if (uses[kept] != use::kept) continue;
    const std::size_t first = fresh.size();
    std::uint32_t at = kept;
    for (; at != none && (at == kept || uses[at] != use::kept); at = earlier_[at].before) {
      const charged_time& part = earlier_[at].part;
      const auto [sum, is_new] = last_sum_of.insert(part.to.bits());
      if (!is_new && *sum >= first) {
        fresh[*sum].part.time += part.time;
      } else {
        *sum = fresh.size();
        fresh.push_back({part, static_cast<std::uint32_t>(fresh.size() - 1)});
      }
    }
    fresh[first].before = at != none ? moved_to[at] : none;
    moved_to[kept] = static_cast<std::uint32_t>(fresh.size() - 1);
  }

  for (chain& each : all_)
    if (each.earlier != none) each.earlier = moved_to[each.earlier];
  earlier_.assign(fresh.begin(), fresh.end());
  compact_at_ = 2 * earlier_.size() + all_.size() + least_to_compact;
}

} // namespace tscope::eventlog
