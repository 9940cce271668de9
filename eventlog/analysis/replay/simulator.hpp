// Runs steps on simulated cores.
//
// A thread's step starts as soon as what it waits for has ended. Steps that want more cores than
// there are all slow down alike, as under the kernel's time slices. A task's step also needs one of
// as many workers as there are cores, and those that are ready go in the order in which they began
// in the run. A lock serves its holds in the order in which they start.
#pragma once

#include "analysis/replay/step_graph.hpp"

#include <queue>

namespace tscope::eventlog::replay {

/// A step on the simulated critical path, and what it adds to that.
struct path_step {
  std::uint32_t step;
  double hand_over;
  double delay;
  double under_lock;
  double work;
  /// The time of the cores that had nothing to do meanwhile.
  double idle;
};

class simulator {
public:
  /// The graph must outlive it.
  explicit simulator(const step_graph& graph);

  /// The time that the steps take with these amounts in place of their own.
  double run(const std::vector<amounts>& takes, double cores);

  /// Whether the last run always had a core to spare, so that more would change nothing.
  [[nodiscard]] bool had_cores_to_spare() const { return had_cores_to_spare_; }

  /// Of the last run, which needs the same amounts, from its end.
  [[nodiscard]] std::vector<path_step> critical_path(const std::vector<amounts>& takes) const;

private:
  enum class stage : std::uint8_t { starts, works, ends, worker_arrives };

  struct timer {
    double at;
    std::uint32_t step;
    stage next;

    bool operator>(const timer& other) const {
      return at != other.at ? at > other.at : step > other.step;
    }
  };

  template <class Item>
  using earliest_first = std::priority_queue<Item, std::vector<Item>, std::greater<>>;

  /// What does not change from one run to the next, but for `awaited` and the times.
  struct step_state {
    std::uint32_t first_successor = 0;
    /// A task has the high bits of its `began_at` here, which saves a cache miss for each.
    std::uint32_t other_or_order = none;
    /// The step that it started after, or had the lock after.
    std::uint32_t cause = none;
    std::uint16_t lock = activity::no_lock;
    std::uint8_t predecessors = 0;
    std::uint8_t awaited = 0;
    float hand_over_cost = 0;
    bool is_task = false;
    bool is_killed = false;
    bool sleeps_in_lock = false;
    double released_at = 0;
    double ended_at = 0;
    /// `idle_` at that time.
    double idle_before = 0;
  };

  struct lock_state {
    double free_at = 0;
    std::uint32_t last_holder = none;
  };

  void make_ready(std::uint32_t index, std::uint32_t cause);
  void start(std::uint32_t index);
  void begin_work(std::uint32_t index);
  void end_work(std::uint32_t index);
  void end(std::uint32_t index);
  void hand_out_tasks();
  void advance();

  const step_graph* graph_;
  /// With one more for the end of the last list of successors.
  std::vector<step_state> states_;
  std::vector<std::uint32_t> successors_;
  std::vector<lock_state> locks_;

  const amounts* takes_ = nullptr;
  double cores_ = 1;
  double now_ = 0;
  /// How far each running step has come, on a clock that slows down with them.
  double progress_ = 0;
  /// The cores that the running steps want.
  double demand_ = 0;
  double idle_ = 0;               ///< of all cores so far
  earliest_first<timer> running_; ///< by `progress_`
  earliest_first<timer> timers_;
  earliest_first<std::uint64_t> ready_tasks_; ///< the order, and below it the step
  std::vector<std::uint32_t> ending_;
  std::size_t idle_workers_ = 0;
  /// Of those, the ones that are on their way to a task, and those that have just ended a step.
  std::size_t arriving_workers_ = 0;
  std::size_t workers_at_hand_ = 0;
  std::uint32_t last_to_end_ = none;
  bool had_cores_to_spare_ = false;
};

} // namespace tscope::eventlog::replay
