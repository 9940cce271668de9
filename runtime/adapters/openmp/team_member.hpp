#pragma once

#include "adapters/openmp/task.hpp"
#include "adapters/pthread/threads.hpp"

namespace tscope::adapters {

/// What one thread is doing for OpenMP and oneTBB.
///
/// Implicit tasks are kept here, and never in their `ompt_data_t`: libomp copies that to a place
/// which it later asserts to be empty.
class team_member : public in_block<team_member> {
public:
  team_member(const team_member&) = delete;
  team_member& operator=(const team_member&) = delete;
  ~team_member();

  /// The calling thread's, or null if it is not traced.
  static team_member* of_this_thread() {
    if (!is_traced_thread() || has_run_out_of_blocks()) return nullptr;
    return own != nullptr ? own : create();
  }

  /// A worker does none of the program's work outside its implicit tasks.
  static void begin_as_worker();
  static void end_thread();

  /// Whether the threads that the calling one creates now are workers.
  static bool is_forming_team() { return own != nullptr && own->forms_team; }

  /// False if there is no memory. `team_size` is 0 where it is not known.
  bool begin_implicit_task(region* team, unsigned team_size, bool is_worker);
  void end_implicit_task();

  /// For null, the innermost implicit task.
  void switch_to(task* next);
  /// The body of `ended` is over, and the thread goes on with `next`.
  void complete(task& ended, task* next);

  void begin_wait(tscope_stop_reason reason, tscope_site site);
  void end_wait();
  /// Shows the current task as running meanwhile, for the program's code that a wait calls.
  template <class Work> void interrupt_wait(Work work) {
    const wait_cause cause = latest_wait_;
    const bool was_waiting = current_->is_waiting;
    if (was_waiting) end_wait();
    work();
    if (was_waiting) begin_wait(cause.reason, cause.site);
  }

  task& current() { return *current_; }

  bool forms_team = false;
  /// Of the loop whose chunks it is taking, or 0.
  std::uint64_t loop_step = 0;

private:
  struct wait_cause {
    tscope_stop_reason reason;
    tscope_site site;
  };

  explicit team_member(task& initial) : implicit_(&initial), current_(&initial) {}
  static team_member* create();
  void make_current(task& next);
  void stop_current(tscope_stop_reason reason, tscope_site site = 0);
  void run_current();

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local team_member* own =
      nullptr;

  task* implicit_; ///< the innermost
  /// Held, since another thread may be the one to complete an untied task.
  task* current_;
  bool is_running_ = true;
  wait_cause latest_wait_{};
};

} // namespace tscope::adapters
