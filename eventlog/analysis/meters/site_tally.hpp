#pragma once

#include "timeline/sites/sites.hpp"

namespace tscope::eventlog {

/// Moments in time by site, until a later moment comes that they are measured against. Memory
/// follows the number of sites, and the cost of a moment does not.
class site_tally {
public:
  /// `level` is the order of a piece. Inner levels can be drained on their own.
  void add(site* place, std::uint64_t time, std::uint64_t level = 0) {
    if (entries_.empty() || entries_.back().place != place || entries_.back().level != level) {
      if (entries_.size() >= fold_at_) fold();
      entries_.push_back({place, level, 0, 0});
    }
    ++entries_.back().count;
    entries_.back().sum_of_times += time;
  }

  /// Removes what was added from `level` inwards, and calls `visit(site, count, total)` with the
  /// total time from those moments until `now`. It may do so several times for one site.
  template <class Visit> void drain(std::uint64_t now, std::uint64_t level, Visit visit) {
    while (!entries_.empty() && entries_.back().level >= level) {
      const entry& last = entries_.back();
      visit(*last.place, last.count, last.count * now - last.sum_of_times);
      entries_.pop_back();
    }
  }

  void clear() { entries_.clear(); }

private:
  static constexpr std::size_t least_to_fold = 16;

  struct entry {
    site* place;
    std::uint64_t level;
    std::uint64_t count;
    std::uint64_t sum_of_times;
  };

  [[gnu::noinline]] void fold() {
    std::map<std::pair<std::uint64_t, std::uint32_t>, entry> sums;
    for (const entry& each : entries_) {
      const auto [sum, is_new] = sums.try_emplace({each.level, each.place->index}, each);
      if (is_new) continue;
      sum->second.count += each.count;
      sum->second.sum_of_times += each.sum_of_times;
    }
    entries_.clear();
    for (const auto& [key, sum] : sums) entries_.push_back(sum);
    fold_at_ = 4 * entries_.size() + least_to_fold;
  }

  std::vector<entry> entries_;
  std::size_t fold_at_ = least_to_fold;
};

} // namespace tscope::eventlog
