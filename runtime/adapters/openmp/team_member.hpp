#pragma once

#include "task.hpp"

namespace tscope::adapters {

/// What one thread is doing for OpenMP.
///
/// Implicit tasks are kept here, and never in their `ompt_data_t`: libomp copies that to a place
/// which it later asserts to be empty.
class team_member {
public:
  /// The calling thread's, or null if it is not traced.
  static team_member* of_this_thread();
  static void end_thread();

  /// A worker does none of the program's work outside its implicit tasks.
  void begin_as_worker();

  void begin_implicit_task(region* team, unsigned team_size, bool is_worker);
  void end_implicit_task();

  /// For null, the innermost implicit task.
  void switch_to(task* next);
  void complete(task& ended);

  void begin_wait(tscope_stop_reason reason, tscope_site site);
  void end_wait();

  task& current() { return *current_; }

private:
  struct level {
    std::shared_ptr<task> implicit;
    std::shared_ptr<task> interrupted; ///< what began the region, on this thread
  };

  team_member();
  void stop_current(tscope_stop_reason reason, tscope_site site = 0);
  void run_current();

  std::vector<level> levels_;
  /// Shared, since another thread may be the one to complete an untied task.
  std::shared_ptr<task> current_;
  bool is_running_ = true;
};

} // namespace tscope::adapters
