// All that is measured of a run. docs/ts-stat.md defines each measure.
#pragma once

#include "analysis/busy/shared_lines.hpp"
#include "analysis/meters/context_meter.hpp"
#include "analysis/meters/engine_meter.hpp"
#include "analysis/meters/gc_meter.hpp"
#include "analysis/meters/rank_meter.hpp"
#include "analysis/meters/serial_meter.hpp"
#include "analysis/meters/spark_meter.hpp"
#include "analysis/path/path_meter.hpp"
#include "analysis/replay/step_graph.hpp"
#include "analysis/waits/lock_meter.hpp"
#include "analysis/waits/wait_meter.hpp"
#include "timeline/cpu/cpu_meter.hpp"

#include <optional>

namespace tscope::eventlog {

/// How far the log supports its span, from best to worst.
enum class certainty : std::uint8_t { exact, upper_bound, lower_bound, approximate, unknown };

/// Why figures are unknown or approximate, or what else to know of them.
struct caveat {
  std::string text;
  /// It holds for most logs of this kind, so it is only among the details.
  bool is_routine = false;
};

/// It points into the meter that made it.
struct run_figures {
  std::string program;
  /// The same, quoted for a shell.
  std::string command;
  const dialect* its_dialect = nullptr;
  time_window window;
  /// Whether that is all of the run.
  bool is_whole = true;
  std::uint64_t events = 0;
  std::uint64_t user_events = 0; ///< messages, and the two ends of each scope
  std::uint64_t events_lost = 0;
  /// The time of the runs that the log has only as sums.
  std::uint64_t summed_work = 0;
  /// More was alive at once than the analysis keeps, in a log that does not say when things end.
  bool has_overflowed = false;

  use_of_engines use;
  time_budget budget;
  gc_figures gc;
  /// The name of `gc.sync.slowest_context`, or nothing.
  std::string slowest_to_stop;
  spark_counts sparks;
  context_figures contexts;
  std::vector<serial_stretch> serial; ///< longest first
  run_waits waits;
  std::vector<lock_figures> locks;
  std::optional<path_figures> critical;
  /// Where and when the critical path ran, if that was asked for.
  std::vector<leg> path;
  /// By the indices that the above have.
  std::vector<named_thread> threads;
  /// Those that are not all whole processes.
  std::set<std::string> kinds_with_threads;
  /// Only where the log has no accounts from the kernel.
  std::vector<thread_figures> labels;
  job_figures job;
  bool is_server = false;
  /// Its reads say whether they are from a client.
  bool tells_clients = false;
  const std::deque<site>* sites = nullptr;

  /// These two are there if the log has what the kernel knew.
  std::optional<double> cpus;
  std::optional<cpu_figures> kernel;
  /// How many CPUs ts-record told the program of, or 0.
  unsigned as_cpus = 0;
  /// About how many come from touching the tracer's buffers for the first time.
  std::uint64_t page_faults_of_tracer = 0;
  /// A thread has touched more memory than caches hold, if only before the window.
  bool outgrows_caches = false;
  bool has_samples = false;
  /// Its samples tell useful work from spinning and contention.
  bool has_inspected_samples = false;
  use_figures busy;

  /// These two are there if the log supports them.
  std::optional<std::uint64_t> work;
  std::optional<std::uint64_t> span;
  /// The same if the loops of teams were shared among ever more threads.
  double finest_span = 0;
  certainty span_is = certainty::exact;
  /// Whether work and span are all that a greedy scheduler would have to wait for.
  bool has_least_speedup = true;
  std::vector<caveat> caveats;

  replay::step_graph steps;

  [[nodiscard]] std::uint64_t elapsed() const { return window.to - window.from; }
  [[nodiscard]] std::size_t engines() const { return use.engines.size(); }
  /// What shares are of: its CPUs, or where those are unknown, its engines.
  [[nodiscard]] double cores() const { return cpus.value_or(static_cast<double>(engines())); }
  [[nodiscard]] double capacity() const { return cores() * static_cast<double>(traced_time()); }
  [[nodiscard]] bool was_told_of_more() const { return as_cpus > std::ceil(cores()); }
  /// Without the pauses of tracing.
  [[nodiscard]] std::uint64_t traced_time() const {
    return elapsed() - (kernel ? std::min(kernel->paused, elapsed()) : 0);
  }
  template <class Time> [[nodiscard]] double share_of_run(Time time) const {
    return ratio(time, elapsed());
  }
  template <class Time> [[nodiscard]] double share_of_work(Time time) const {
    return ratio(time, work.value_or(0));
  }
  /// The engines, without those of helpers.
  [[nodiscard]] std::size_t workers() const;
  /// How many engines could work at once, and at least 1.
  [[nodiscard]] double usable_engines() const {
    return std::max(std::min(cores(), static_cast<double>(workers())), 1.0);
  }
  /// Such as "2 CPUs" and "16 threads".
  [[nodiscard]] std::string cores_in_words() const;
  [[nodiscard]] std::string engines_in_words() const;
  /// Whether child processes that the log lacks did most of the work.
  [[nodiscard]] bool has_work_in_children() const;
  /// Such a one that runs while the others wait is no serial code.
  [[nodiscard]] bool is_one_of_ranks(std::uint32_t thread) const {
    return job.ranks.size() > 1 && threads[thread].kind == "rank *";
  }
  [[nodiscard]] bool has_commands() const { return kernel && kernel->has_commands; }
  [[nodiscard]] bool goes_by_command(const serial_stretch& stretch) const {
    return has_commands() && stretch.near == nullptr;
  }
  /// Such as 'thread reader', or in a tree 'command "gzip -9"'.
  [[nodiscard]] std::string one_in_words(const std::string& name) const;
  /// Such as "3 threads worker-*", or in a tree "3 cc1 processes".
  [[nodiscard]] std::string several_in_words(std::size_t count, const std::string& kind) const;
  /// It needs `kernel`.
  [[nodiscard]] std::uint64_t work_in_kernel() const;
  [[nodiscard]] std::string_view name_of(stop_reason why) const;
  [[nodiscard]] std::string_view reason_of(const wait_figures& row) const {
    return name_of(row.why);
  }
  /// Its name and its part of the waiting. Where no one thread has half, like ones count together.
  [[nodiscard]] std::optional<std::pair<std::string, std::uint64_t>>
  main_cause_of(const wait_figures& row) const;
  /// Whether its parallelism is in threads that wait for each other, and not in conjunctions.
  [[nodiscard]] bool is_of_threads() const { return critical && critical->has_waits; }
  /// It needs `critical`.
  [[nodiscard]] std::uint64_t work_of(std::uint32_t thread) const {
    return thread < critical->work_by_thread.size() ? critical->work_by_thread[thread] : 0;
  }
  /// The most work under any one lock, which no number of cores can overlap.
  [[nodiscard]] std::uint64_t work_under_lock() const;
  /// The longest first.
  [[nodiscard]] std::vector<std::pair<std::string_view, std::uint64_t>> waits_by_reason() const;
  [[nodiscard]] std::optional<double> parallelism() const {
    return work && span.value_or(0) != 0
               ? std::optional(ratio(*work, std::max(*span, work_under_lock())))
               : std::nullopt;
  }
  /// The engines working on average in one of `use.work_by_slice`.
  [[nodiscard]] double mean_working(std::uint64_t work_in_slice) const {
    return ratio(work_in_slice, use.slice_width);
  }
  [[nodiscard]] engine_figures all_engines() const;
  [[nodiscard]] std::optional<double> speedup_limit_of_gc() const;

  /// The sites of each kind, weightiest first.
  [[nodiscard]] std::vector<const site*> critical_sites() const;
  [[nodiscard]] std::vector<const site*> fork_sites() const;
  [[nodiscard]] std::vector<const site*> future_sites() const;
  [[nodiscard]] std::vector<const site*> scope_sites() const;
  [[nodiscard]] std::vector<const site*> lock_sites() const;
};

} // namespace tscope::eventlog
