// OpenMP's regions and tasks, in the tracer's terms.
//
// A region or a task group is a conjunction. An implicit task is a conjunct that runs in its
// thread's context, and an explicit one is a spark with a context of its own.
#pragma once

#include "dependences.hpp"
#include "futex.hpp"

#include <array>
#include <atomic>
#include <forward_list>

namespace tscope::adapters {

struct conjunction {
  tscope_site site = 0;
  tscope_conjunction handle{};
};

/// It outlives its explicit tasks, but workers hear of the end of their implicit ones later.
struct region : conjunction {
  /// One thread may reach the next barrier before another has left this one, but never the one
  /// after.
  std::array<gate, 2> barriers;
  const void* code = nullptr;
};

class task {
public:
  /// An implicit task. `team` is null outside any region.
  task(region* team, unsigned team_size, bool is_worker);
  /// An explicit one. `is_undeferred` makes the parent go on only after it.
  task(task& parent, tscope_site site, bool is_undeferred);
  task(const task&) = delete;
  task& operator=(const task&) = delete;
  ~task();

  /// Another CPU may have written it last. Fetched together, its lines cost one wait between them.
  void prefetch() const {
    for (std::size_t offset = 0; offset < sizeof *this + cache_line; offset += cache_line)
      __builtin_prefetch(reinterpret_cast<const char*>(this) + offset - 16, 1);
  }

  /// These two are called in turn, by the thread that runs the task.
  void resume();
  void suspend(tscope_stop_reason reason, tscope_site site = 0);

  /// Of an explicit task: its edges, and if it runs here, the end of its context.
  void complete(bool runs_here);

  /// Of an implicit task, once it has no more of the region's work. `rejoin` takes that back.
  void end_conjunct();
  void rejoin();

  void arrive_at_barrier();
  void pass_barrier();
  void pass_children();

  void begin_group(tscope_site site);
  void end_body_of_group();
  void end_group();

  void depend(task& parent, const void* variable, access way);
  /// For `taskwait depend`, and for a task that has dependences and is not deferred.
  void await(const void* variable, access way);
  void pass_awaited();

  [[nodiscard]] bool is_in_team_of_one() const { return team_size_ <= 1; }
  [[nodiscard]] bool is_worker() const { return is_worker_; }
  [[nodiscard]] const void* code_of_region() const {
    return team_ != nullptr ? team_->code : nullptr;
  }
  [[nodiscard]] tscope_site enclosing_site() const;

  /// While it waits, tasks that its thread runs come back to it without resuming it.
  bool is_waiting = false;
  /// An explicit task's hold on itself, until it completes.
  std::shared_ptr<task> self;
  /// What an implicit task's thread was running when it was last suspended.
  tscope_context blocked{};

private:
  struct group : conjunction {
    bool has_body_ended = false;
  };

  [[nodiscard]] conjunction* innermost() { return groups_.empty() ? inside_ : &groups_.front(); }

  region* team_;
  conjunction* inside_;
  unsigned team_size_;
  unsigned barriers_passed_ = 0;
  tscope_site site_ = 0;
  bool is_explicit_ = false;
  bool is_worker_ = false;
  bool has_started_ = false;
  bool has_ended_ = false;
  tscope_spark spark_{};
  tscope_context context_{};

  std::forward_list<group> groups_;
  std::shared_ptr<gate> siblings_;
  std::shared_ptr<gate> children_;
  std::unique_ptr<dependence_table> dependences_; ///< of its children
  gate_list before_;
  gate_list after_;
  /// Passed when it next runs.
  gate_list awaited_;
};

} // namespace tscope::adapters
