// What each context has done lately. A hold is logged only as it ends, and this finds its work.
#pragma once

#include "timeline/cpu/curve.hpp"
#include "timeline/graph/signals.hpp"

#include <ranges>

namespace tscope::eventlog::graph {

class recent_work {
public:
  explicit recent_work(bool is_needed) : is_needed_(is_needed) {}

  void on(const strand& work) {
    if (is_needed_) [[unlikely]]
      note(work.of->head, work.from, work.to, work.cpu_time);
  }

  [[nodiscard]] std::uint64_t since(node head, std::uint64_t time) const {
    if (head >= by_head_.size()) return 0;
    std::uint64_t work = 0;
    for (const worked& each : by_head_[head] | std::views::reverse) {
      if (each.to <= time) break;
      work += whole_number(static_cast<double>(each.work) *
                           ratio(each.to - std::max(each.from, time), each.to - each.from));
    }
    return work;
  }

private:
  struct worked {
    std::uint64_t from;
    std::uint64_t to;
    std::uint64_t work;
  };

  [[gnu::noinline]] void note(node head, std::uint64_t from, std::uint64_t to, std::uint64_t work) {
    constexpr std::size_t most_kept = 32;
    if (head >= by_head_.size()) by_head_.resize(head + 1);
    std::vector<worked>& recent = by_head_[head];
    if (!recent.empty() && recent.back().to == from) {
      recent.back().to = to;
      recent.back().work += work;
      return;
    }
    if (recent.size() == most_kept) {
      // The older ones join up, so that a long hold still finds its work.
      for (std::size_t index = 0; index < most_kept / 2; ++index) {
        const worked& first = recent[2 * index];
        const worked& second = recent[2 * index + 1];
        recent[index] = {first.from, second.to, first.work + second.work};
      }
      recent.resize(most_kept / 2);
    }
    recent.emplace_back() = {from, to, work};
  }

  bool is_needed_;
  std::vector<std::vector<worked>> by_head_;
};

} // namespace tscope::eventlog::graph
