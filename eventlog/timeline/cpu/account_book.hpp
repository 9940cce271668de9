// The kernel's totals that a log holds. They are gathered in the first pass, in any order.
#pragma once

#include "model/limits.hpp"
#include "reader/event.hpp"
#include "timeline/cpu/curve.hpp"

#include <map>
#include <string>

namespace tscope::eventlog {

struct thread_totals {
  double time = 0;
  double cpu = 0;
  double in_kernel = 0;
  double runnable = 0;
  double page_faults = 0;
  double blocks = 0;
  double preemptions = 0;
  /// 1 if `cpu` may be a timer tick behind.
  double is_behind = 0;
  /// 1 for the last reading of a thread.
  double is_kept = 0;

  // The parts of `cpu` that are worked out later.
  double spinning = 0;
  double work_outside_engines = 0;
};

struct process_totals {
  double time = 0;
  double cpu = 0;
  double tracer = 0;
  double idle = 0;
  double throttled = 0;
  double stolen = 0;
  double is_kept = 0;
};

struct thread_identity {
  std::uint64_t process = 0;
  std::string name;
};

/// The CPUs to which a thread is bound, out of those that the recorder was given.
struct cpu_binding {
  unsigned first_cpu = 0;
  unsigned cpus = 0;
  unsigned available = 0;

  auto operator<=>(const cpu_binding&) const = default;
};

struct thread_book {
  thread_identity latest;
  double named_at = 0;
  /// By the time of its last reading, for each that has ended.
  std::map<double, thread_identity> ended;
  /// Of all the threads that have had this id.
  curve<thread_totals> totals;
};

/// The sums of a merged log's processes.
struct cpu_facts {
  unsigned processes = 0;
  unsigned count = 0;
  /// The same, or the quota where that is less.
  double usable = 0;
  /// Those that its processes share count once.
  bool are_distinct = false;
  double tick = 0;
  /// For all of them.
  bool has_switches = true;
  bool is_recorded = true;
  std::uint64_t switches_lost = 0;
  bool is_server = false;
  /// It has a program's descendants too, and their names are commands.
  bool has_commands = false;
  /// That of child processes which the log lacks.
  std::uint64_t of_children = 0;
};

struct cpus_of_process {
  std::uint64_t time = 0;
  std::uint64_t machine = 0;
  /// A bit for each.
  std::string cpus;
};

struct account_book {

  cpu_facts cpus;
  std::map<std::uint64_t, thread_book> threads;
  std::map<std::uint64_t, curve<process_totals>> processes;
  /// The latest, by thread.
  std::map<std::uint64_t, cpu_binding> bindings;
  /// The latest, by process.
  std::map<std::uint64_t, cpus_of_process> cpu_sets;
  bool lacks_threads = false;

  void add(const event& each);
  /// Once all has been added.
  void settle_cpus();
  /// Puts the readings in time order.
  void finish();
  /// A tree has one account for all its processes. Null if there is none.
  [[nodiscard]] const curve<process_totals>* readings_for(std::uint64_t process) const;

private:
  void add_thread(const event& account);
  void count_reading();

  point_budget budget_{200'000, 10'000'000};
};

} // namespace tscope::eventlog
