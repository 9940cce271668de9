// A wait is due to its waker, except while that one was in its own last wait: that part is due to
// whatever the waker's was. So a wait is put down to the head of the chain.
#pragma once

#include "timeline/graph/signals.hpp"
#include "timeline/graph/thread_table.hpp"

namespace tscope::eventlog {

struct wait_cause {
  /// Nobody for the outside world.
  std::uint32_t thread = thread_table::nobody;
  /// Where it held a lock, or null.
  const site* hold = nullptr;

  bool operator==(const wait_cause&) const = default;
};

class wait_causes {
public:
  /// It lasts until the next part begins, or the wait ends.
  struct part {
    std::uint64_t from;
    wait_cause cause;
  };

  struct explained_wait {
    std::vector<part> parts;
    std::uint64_t to = 0;

    /// Calls `visit(cause, time)` for each part.
    template <class Visit> void for_each(Visit visit) const {
      for (std::size_t index = 0; index < parts.size(); ++index)
        visit(parts[index].cause,
              (index + 1 < parts.size() ? parts[index + 1].from : to) - parts[index].from);
    }
  };

  void on(graph::node_added /*added*/) { by_node_.emplace_back(); }
  void on(graph::path_began began) { by_node_[began.at].parts.clear(); }
  void on(graph::wake_up_sent sent) { by_node_[sent.at] = by_node_[sent.from]; }

  /// For a wait that ended at `to`. It has no parts where nobody is known to have ended it.
  const explained_wait& explain(const graph::wait_ended& ended, std::uint64_t to) {
    explained_wait& own = by_node_[ended.of->head];
    own.parts.clear();
    own.to = to;
    const std::uint64_t from = ended.wait.from;
    if (ended.cause == nullptr) {
      if (ended.is_outside) own.parts.push_back({from, {}});
      return own;
    }
    const wait_cause waker{ended.cause->thread, ended.cause->hold};
    if (waker.thread == thread_table::nobody) return own;
    own.parts.push_back({from, waker});
    const explained_wait& earlier = by_node_[ended.cause->at];
    if (waker.hold != nullptr || earlier.parts.empty() || earlier.to <= from) return own;
    for (const part& each :
         std::span(earlier.parts).last(std::min(earlier.parts.size(), most_parts)))
      add(own, {std::max(each.from, from), each.cause});
    add(own, {earlier.to, waker});
    return own;
  }

private:
  static constexpr std::size_t most_parts = 32;

  static void add(explained_wait& wait, part next) {
    if (wait.parts.back().from == next.from) wait.parts.pop_back();
    if (wait.parts.empty() || wait.parts.back().cause != next.cause) wait.parts.push_back(next);
  }

  /// A context's last wait, or for a wake-up that of its waker.
  std::vector<explained_wait> by_node_;
};

} // namespace tscope::eventlog
