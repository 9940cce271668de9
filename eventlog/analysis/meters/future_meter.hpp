// The figures of futures, by the site that made them.
#pragma once

#include "analysis/meters/site_tally.hpp"
#include "timeline/graph/signals.hpp"

#include <unordered_map>

namespace tscope::eventlog {

class future_meter {
public:
  void on(graph::future_made fresh) {
    ++figures_of(*fresh.made).count;
    if (fresh.made->slot >= waits_.size()) waits_.resize(fresh.made->slot + 1);
    waits_[fresh.made->slot] = {};
  }

  void on(graph::future_settled set) {
    const graph::future& settled = *set.settled;
    const std::uint64_t now = settled.set_at.value_or(0);
    const early_reads& reads = waits_[settled.slot];
    figures_of(settled).read_minus_set -=
        static_cast<std::int64_t>(reads.count * now - reads.sum_of_times);
    if (set.by->part.conjunction_id != 0)
      sets_[set.by->head].add(settled.place, now, set.by->part.order);
  }

  static void on(graph::future_used read) { count_read(*read.used, read.time); }

  void on(graph::future_wait_began wait) {
    count_read(*wait.awaited, wait.time);
    ++figures_of(*wait.awaited).suspended;
    early_reads& reads = waits_[wait.awaited->slot];
    ++reads.count;
    reads.sum_of_times += wait.time;
  }

  static void on(const graph::future_wait_ended& ended) {
    future_figures& figures = figures_of(*ended.awaited);
    figures.blocked += ended.wait.to - ended.wait.from;
    figures.longest_wait.offer(ended.wait.from, ended.wait.to);
  }

  void on(graph::path_began began) {
    if (!sets_.empty()) sets_.erase(began.at);
  }

  void on(graph::piece_ended ended) {
    if (sets_.empty()) return;
    const auto sets = sets_.find(ended.of->head);
    if (sets == sets_.end()) return;
    sets->second.drain(ended.time, ended.of->part.order,
                       [](site& place, std::uint64_t count, std::uint64_t total) {
                         place.figures.futures.sets_in_conjuncts += count;
                         place.figures.futures.set_to_conjunct_end += total;
                       });
  }

private:
  struct early_reads {
    std::uint64_t count = 0;
    std::uint64_t sum_of_times = 0;
  };

  static future_figures& figures_of(const graph::future& one) { return one.place->figures.futures; }

  /// A reader may wait for a future that is set, since the setter logs before the value shows.
  static void count_read(const graph::future& read, std::uint64_t now) {
    ++figures_of(read).reads;
    if (read.set_at)
      figures_of(read).read_minus_set += static_cast<std::int64_t>(now - *read.set_at);
  }

  std::vector<early_reads> waits_; ///< by the future's slot
  /// When each context set futures in the conjuncts that it is still in.
  std::unordered_map<graph::node, site_tally> sets_;
};

} // namespace tscope::eventlog
