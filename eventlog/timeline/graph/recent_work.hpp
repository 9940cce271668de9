// What each context has done lately. A hold is logged only as it ends, and this finds its work.
#pragma once

#include "timeline/cpu/curve.hpp"
#include "timeline/graph/signals.hpp"
#include "timeline/thresholds.hpp"

#include <ranges>

namespace tscope::eventlog::graph {

class recent_work {
public:
  explicit recent_work(bool is_needed) : is_needed_(is_needed) {}

  void on(const strand& work) {
    if (is_needed_) [[unlikely]]
      note(work.of->head, work.from, work.to, work.cpu_time);
  }

  struct amount {
    std::uint64_t ran = 0;
    std::uint64_t work = 0;
  };

  [[nodiscard]] amount since(node head, std::uint64_t time) const {
    amount sum;
    if (head >= by_head_.size()) return sum;
    for (const worked& each : by_head_[head] | std::views::reverse) {
      if (each.to <= time) break;
      const double share = ratio(each.to - std::max(each.from, time), each.to - each.from);
      sum.ran += whole_number(share * static_cast<double>(each.is.ran));
      sum.work += whole_number(share * static_cast<double>(each.is.work));
    }
    return sum;
  }

private:
  struct worked {
    std::uint64_t from;
    std::uint64_t to;
    amount is;
  };

  [[gnu::noinline]] void note(node head, std::uint64_t from, std::uint64_t to, std::uint64_t work) {
    constexpr std::size_t most_kept = 32;
    if (head >= by_head_.size()) by_head_.resize(head + 1);
    std::vector<worked>& recent = by_head_[head];
    if (!recent.empty() && recent.back().to == from) {
      recent.back().to = to;
      recent.back().is = {recent.back().is.ran + (to - from), recent.back().is.work + work};
      return;
    }
    if (recent.size() == most_kept) {
      // The older ones join up, so that a long hold still finds its work.
      for (std::size_t index = 0; index < most_kept / 2; ++index) {
        const worked& first = recent[2 * index];
        const worked& second = recent[2 * index + 1];
        recent[index] = {
            first.from, second.to, {first.is.ran + second.is.ran, first.is.work + second.is.work}};
      }
      recent.resize(most_kept / 2);
    }
    recent.emplace_back() = {from, to, {to - from, work}};
  }

  bool is_needed_;
  std::vector<std::vector<worked>> by_head_;
};

/// Without switch records, a thread's time off its CPU is spread over all that it did. But a hold
/// that fits in a time slice has seldom any of that, so all its time counts. What such holds get
/// beyond their even share, their site's longer ones give back, as short ones that were preempted.
class work_in_holds {
public:
  /// `recent` must outlive it.
  explicit work_in_holds(const recent_work& recent) : recent_(&recent) {}

  std::uint64_t of(const hold_ended& ended, std::uint64_t from) {
    const auto [ran, work] = recent_->since(ended.by->head, from);
    if (ended.place->index >= sites_.size()) sites_.resize(ended.place->index + 1);
    auto& [advanced, last_short] = sites_[ended.place->index];
    if (static_cast<double>(ran) < threshold::a_whole_slice) {
      last_short = std::max(ran, work);
      advanced += last_short - work;
      return last_short;
    }
    const std::uint64_t returned = std::min(advanced, work - std::min(last_short, work));
    advanced -= returned;
    return work - returned;
  }

private:
  struct balance {
    std::uint64_t advanced = 0;
    std::uint64_t last_short = 0;
  };

  const recent_work* recent_;
  std::vector<balance> sites_;
};

} // namespace tscope::eventlog::graph
