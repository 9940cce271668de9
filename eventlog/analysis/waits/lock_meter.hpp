// Contended locks: who held each, who waited, and whose hold that waiting is due to.
#pragma once

#include "analysis/waits/wait_listener.hpp"
#include "timeline/graph/recent_work.hpp"
#include "timeline/graph/thread_table.hpp"

#include <set>
#include <utility>

namespace tscope::eventlog {

/// Of one lock at one site.
struct hold_figures {
  const site* place = nullptr;
  std::uint64_t count = 0;
  std::uint64_t held = 0;
  /// The holders' work meanwhile.
  std::uint64_t work = 0;
  std::uint64_t waiting_caused = 0;
  longest_stretch longest{};
};

struct lock_figures {
  std::uint32_t index = 0;
  /// The one that causes most waiting first.
  std::vector<hold_figures> holds;
  std::uint64_t wait_count = 0;
  std::uint64_t waited = 0;
  /// The part in waits that were too short to be events, which also counts as work.
  std::uint64_t waited_briefly = 0;
  std::map<const site*, std::uint64_t> waited_by_site;
  /// Work that no other holder could overlap.
  std::uint64_t exclusive_work = 0;
  samples_by_function samples;
};

class lock_meter {
public:
  /// `recent` must outlive it.
  lock_meter(std::uint64_t start, const graph::recent_work& recent)
      : start_(start), holds_(recent) {}

  void on(const graph::lock_wait_began& began);
  void on(const graph::wait_ended& ended) {
    if (ended.of->why.is_lock()) end_wait(ended);
  }
  void on(const graph::hold_ended& ended);
  void on(const graph::short_holds& more);
  void on(const graph::lock_waits_folded& folded);

  lock_figures& figures_of(const graph::lock& record) { return state_of(record).figures; }

  /// Those that a context now waits for.
  [[nodiscard]] std::set<std::uint64_t> awaited() const;

  wait_listener* listener = nullptr;

  void forget_counts();
  /// Those with most waiting first.
  [[nodiscard]] std::vector<lock_figures> finish() const;

private:
  struct queue {
    std::uint64_t waiters = 0;
    /// Over the waiters, of the time from which each has yet to be put down to a holder.
    std::uint64_t sum_of_starts = 0;
    std::uint64_t settled_at = 0;

    /// Gives the waiting that no holder has been blamed for.
    std::uint64_t settle(std::uint64_t now) {
      settled_at = now;
      return waiters * now - std::exchange(sum_of_starts, waiters * now);
    }
  };

  struct lock_state {
    lock_figures figures;
    std::uint64_t id = 0;
    queue writers;
    queue readers;

    queue& side(bool is_reader) { return is_reader ? readers : writers; }
  };

  lock_state& state_of(const graph::lock& record);
  hold_figures& holds_at(lock_state& lock, const site& place);
  void end_wait(const graph::wait_ended& ended);

  std::uint64_t start_;
  graph::work_in_holds holds_;
  std::deque<lock_state> locks_;
  std::size_t rows_ = 0;
};

} // namespace tscope::eventlog
