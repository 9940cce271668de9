// The tasks of OpenMP and oneTBB, in the tracer's terms, whichever runtime has them.
//
// An implicit task is a conjunct that runs in its thread's context, and an explicit one is a spark
// with a context of its own.
#pragma once

#include "adapters/openmp/conjunction.hpp"
#include "adapters/openmp/dependences.hpp"

#include <memory>

namespace tscope::adapters {

struct task_traits {
  /// The program has the parent go on only after it.
  bool is_undeferred = false;
  /// All its children are undeferred.
  bool is_final = false;
  /// More than one thread may refer to it at once, as to an untied or a detached task.
  bool is_shared = false;
};

class task : public pending_task, public in_block<task> {
public:
  /// An implicit task. `team` is null outside any region.
  task(region* team, unsigned team_size, bool is_worker);
  /// An explicit one, which holds itself until it completes or is dropped.
  task(task& parent, openmp_runtime& runtime, tscope_site site, task_traits traits);
  /// An explicit one of no team and with no parent. It arrives at `ended`. Both may be null.
  task(conjunction* inside, gate* ended, tscope_site site);
  task(const task&) = delete;
  task& operator=(const task&) = delete;
  ~task();

  /// Only a shared task counts its holders. Any other has one at a time.
  void hold() {
    if (traits_.is_shared) holders_.fetch_add(1, std::memory_order_relaxed);
  }
  void let_go() {
    if (traits_.is_shared && holders_.fetch_sub(1, std::memory_order_acq_rel) == 1) delete this;
  }
  /// Gives up the task's hold on itself.
  void retire();

  /// Another CPU may have written it last. Fetched together, its lines cost one wait between them.
  void prefetch() const {
    for (std::size_t offset = 0; offset < sizeof *this; offset += cache_line)
      __builtin_prefetch(reinterpret_cast<const char*>(this) + offset, 1);
  }

  /// These two are called in turn, by the thread that runs the task.
  void resume();
  void suspend(tscope_stop_reason reason, tscope_site site = 0);
  /// After a region inside this task: it goes on in the context that `other` has suspended.
  void take_context_of(const task& other) {
    context_ = other.context_;
    is_blocked_ = true;
  }

  /// Of an explicit task whose body has ended: its edges, and if it runs here, its context's end.
  void complete(bool runs_here);
  /// What waits for a detached task also follows from whoever calls this.
  void fulfil();
  /// Retires an explicit task that will never start.
  void drop();

  /// Of an implicit task, once it has no more of the region's work. `rejoin` takes that back.
  void end_conjunct();
  void rejoin();
  /// Of a worker's implicit task, which lasts until the next region while this one may end at once.
  void forget_region() { inside_ = team_ = nullptr; }

  void arrive_at_barrier();
  void pass_barrier();
  void pass_children();

  void begin_group(openmp_runtime& runtime, tscope_site site);
  void end_body_of_group();
  void end_group();

  /// Of a task that `parent` has just created.
  void depend(task& parent, dependence on);
  /// For `taskwait depend`, and for a task that has dependences and is not deferred.
  void await(dependence on);

  [[nodiscard]] bool is_explicit() const { return is_explicit_; }
  [[nodiscard]] bool is_final() const { return traits_.is_final; }
  [[nodiscard]] bool is_worker() const { return is_worker_; }
  [[nodiscard]] bool is_in_team_of_one() const { return is_in_team_of_one_; }
  [[nodiscard]] bool has_started() const { return has_started_; }
  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] bool has_children() const { return children_ != nullptr; }
  [[nodiscard]] bool has_predecessors() const { return !awaited_.is_empty(); }
  [[nodiscard]] region* team() const { return team_; }
  /// The innermost that it has opened itself, or null.
  [[nodiscard]] task_group* group() const { return group_; }
  [[nodiscard]] conjunction* innermost() const { return group_ != nullptr ? group_ : inside_; }
  [[nodiscard]] tscope_site enclosing_site() const;

  /// While it waits, tasks that its thread runs come back to it without resuming it.
  bool is_waiting = false;
  /// Its event has been noted.
  bool is_registered = false;
  /// Of an implicit task, what began the region on this thread. Of one of a taskloop, the next.
  task* link = nullptr;
  /// Of an implicit task, the one around it on this thread.
  task* outer = nullptr;

private:
  void offer();
  void arrive_for_successors();
  void leave_pending();

  region* team_;
  conjunction* inside_;
  /// Its parent's `children_`, which `held_siblings_` keeps alive unless the parent is sure to.
  gate* siblings_ = nullptr;
  tscope_site site_ = 0;
  std::atomic<std::uint16_t> holders_{1};
  std::uint8_t barrier_parity_ = 0;
  task_traits traits_;
  bool is_explicit_ = false;
  bool is_worker_ = false;
  bool is_in_team_of_one_;
  bool is_listed_ = false;
  bool is_blocked_ = false;
  bool has_started_ = false;
  bool has_ended_ = false;
  tscope_spark spark_{};
  /// An explicit task's own. For an implicit one, what its thread ran when it was last suspended.
  tscope_context context_{};

  task_group* group_ = nullptr;
  gate_pointer held_siblings_;
  gate_pointer children_;
  std::unique_ptr<dependence_table> dependences_; ///< of its children
  gate_list awaited_;                             ///< passed when it next runs
  gate_list after_;
};

} // namespace tscope::adapters
