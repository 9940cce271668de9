// Waiting, by its reason and site, who caused it, and what the run lost by it.
#pragma once

#include "analysis/waits/wait_causes.hpp"
#include "analysis/waits/wait_listener.hpp"
#include "timeline/cpu/work_clock.hpp"

namespace tscope::eventlog {

/// Finds the id that has most of the weight, if one has, by letting the others cancel it out.
struct majority {
  std::uint32_t id = 0;
  std::uint64_t lead = 0;

  void add(std::uint32_t next, std::uint64_t weight) {
    if (next == id)
      lead += weight;
    else
      *this = weight > lead ? majority{next, weight - lead} : majority{id, lead - weight};
  }
};

struct wait_figures {
  stop_reason why;
  const site* place = nullptr;
  moments wait;
  longest_stretch longest;
  /// The greatest first.
  std::vector<std::pair<wait_cause, std::uint64_t>> causes{};

  /// The log's id for the site with the callers that most of the time has, and their names.
  majority usual_site{};
  std::string callers{};
  /// For a lock whose holds the log lacks: those of the threads that ended its waits, meanwhile.
  samples_by_function of_holders{};
  /// The part of idle helpers and of polls, which holds nothing up.
  std::uint64_t idle = 0;
  /// The part in which every CPU had other work, so that it cost nothing.
  std::uint64_t while_busy = 0;

  // These are of the waits that no thread of the program ended.
  std::uint64_t unwoken = 0;
  /// The part that is not of helpers, which may wait at the same site.
  std::uint64_t unwoken_of_workers = 0;
  /// The part that is known to be for the outside world.
  std::uint64_t outside = 0;
  /// The part in which no context could run: a stall.
  std::uint64_t stalled = 0;
  /// The work of all contexts from a stall that such a wait ended to the next stall.
  std::uint64_t work_after_stall = 0;
  /// The waiters' own work until they waited again.
  std::uint64_t work_after = 0;
  /// The log ends in a stall that began with such a wait.
  bool is_last = false;
  /// Some are for MPI's messages.
  bool has_messages = false;
};

/// A sentence, or nothing.
inline std::string called_from(const wait_figures& row) {
  return row.callers.empty() ? "" : " That is called from " + row.callers + ".";
}

/// What one thread has waited for another, at one row. Locks, joins, barriers, MPI and spinning are
/// left out.
struct held_up {
  std::uint32_t waiter = 0;
  std::uint32_t cause = 0;
  std::size_t row = 0;
  std::uint64_t time = 0;
  std::uint64_t wake_ups = 0;
  std::uint64_t longest = 0;
};

struct run_waits {
  /// The longest first, without their idle parts.
  std::vector<wait_figures> rows;
  std::vector<held_up> between_threads;
  /// Those that have waited for work, as workers.
  std::set<std::uint32_t> idle_threads;
  std::uint64_t stalled = 0;
  std::uint64_t work_after_stall = 0;
};

class wait_meter {
public:
  /// The clock must outlive it.
  explicit wait_meter(const work_clock& clock) : clock_(&clock) {}

  void on(graph::node_added added) {
    causes_.on(added);
    waiters_.emplace_back();
  }
  void on(graph::path_began began) {
    causes_.on(began);
    waiters_[began.at] = {};
  }
  void on(graph::wake_up_sent sent) { causes_.on(sent); }
  void on(const graph::state_changed& changed);
  void on(const graph::wait_ended& ended);
  void on(const graph::summed<durations_folded>& folded);
  void on(const graph::lock_waits_folded& folded);
  void on(const graph::spun& spin);
  void add_sample(const graph::context& doer, std::uint64_t time, const std::string& function);
  /// For waits that the log has only as sums.
  void include(const site& place, stop_reason why, const moments& waits) {
    row_for(place, why).wait.include(waits);
    if (listener != nullptr) listener->on_wait({&place, why, waits.total, waits.count});
  }

  wait_listener* listener = nullptr;

  void forget_counts();
  [[nodiscard]] run_waits finish() const;

private:
  /// Of one row, one waiter and one cause.
  struct share {
    wait_figures* row = nullptr;
    std::uint32_t waiter = 0;
    wait_cause cause;
    std::uint64_t time = 0;
    std::uint64_t wake_ups = 0;
    std::uint64_t longest = 0;
  };

  struct waiter {
    wait_figures* last_wait = nullptr;
    share* last_share = nullptr;
    std::uint64_t stalled_before = 0;
    std::uint64_t ran_before = 0;
    bool was_woken = false;
  };

  void take_samples_of_holder(std::uint32_t holder, std::uint64_t from, wait_figures& row);
  void add_unwoken(const graph::wait_ended& ended, wait_figures& row, std::uint64_t waited,
                   std::uint64_t to);
  share* share_for(wait_figures& row, std::uint32_t thread, wait_cause cause);
  wait_figures& row_for(const site& place, stop_reason why);
  void begin_activity(const graph::context& self, waiter& its);
  void end_activity(const graph::context& self, waiter& its);
  [[nodiscard]] std::uint64_t stalled_until(std::uint64_t now) const {
    return stalled_ + (active_ == 0 && stalled_since_ ? now - *stalled_since_ : 0);
  }

  const work_clock* clock_;
  /// By thread, the latest that no wait has taken.
  std::unordered_map<std::uint32_t, std::vector<std::pair<std::uint64_t, std::string>>> samples_;
  std::set<std::uint32_t> idle_threads_;
  std::deque<wait_figures> rows_;
  std::vector<std::vector<wait_figures*>> by_site_;
  std::vector<waiter> waiters_; ///< by the context's head
  wait_causes causes_;
  id_map<share> shares_;

  /// Contexts that run, or are only preempted.
  unsigned active_ = 0;
  std::optional<std::uint64_t> stalled_since_;
  std::uint64_t stalled_ = 0;
  /// The one that the log ends in.
  std::uint64_t final_stall_ = 0;
  std::uint32_t highest_thread_ = 0;
  const graph::context* last_to_stop_ = nullptr;
  /// The wait that ended the last stall of any weight, and how long that was.
  wait_figures* ended_stall_ = nullptr;
  std::uint64_t last_stall_ = 0;
};

} // namespace tscope::eventlog
