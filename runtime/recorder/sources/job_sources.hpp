// The three sources together: hooks, perf records and /proc. Any may be missing for any process.
#pragma once

#include "kernel/children_cpu.hpp"
#include "kernel/cpu_quota.hpp"
#include "recorder/sources/census.hpp"
#include "recorder/sources/hook_buffers.hpp"
#include "recorder/sources/perf_records.hpp"
#include "recorder/sources/sleeping_calls.hpp"

namespace tscope::recorder {

/// What one look at the sources gives.
struct reading {
  /// It has all the hooks' events and the kernel's records until then.
  std::uint64_t time = 0;
  /// Whether each thread's account was read too.
  bool is_round = false;
  facts of_threads;
  /// Events that belong to no thread.
  std::string of_job;
};

class job_sources {
public:
  struct scope {
    pid_t root = 0;
    bool has_descendants = false;
    /// The process that gets the job's orphans, or 0.
    pid_t adopter = 0;
    /// If not, it only wants what the engines log.
    bool shows_all = true;
    /// Our signal may take the samples that the kernel does not.
    bool may_signal = false;
  };

  /// Starts on the kernel's records, and says if those are refused. It settles how samples are
  /// taken, in the job's settings. `door` and `names` must outlive it.
  job_sources(const scope& wanted, entrance& door, namer& names, int poller);

  /// In place of `read` until the log starts.
  void pass_time();
  /// The first is a round, and so is one in every 20 ms or more.
  reading read();
  /// A round, for a snapshot. No process is let go.
  reading read_beside_rings();
  /// The engines stop, and the reading has all that they have logged.
  reading read_last();

  /// For a marker and a warning. `what` follows "the log lacks". Each is said once.
  void note_gap(const std::string& what, bool warns = true);
  /// Those of the next reading, after the last.
  std::string take_events() { return std::exchange(next_.of_job, {}); }
  /// For the next reading, from whoever has reaped a process that we cannot hear.
  void add(fact told) { next_.of_threads.push_back(std::move(told)); }

  [[nodiscard]] bool has(pid_t process) const { return census_.has(process); }
  [[nodiscard]] bool has_any_process() const { return !census_.processes().empty(); }
  [[nodiscard]] bool has_samples() const { return has_samples_; }

  hook_buffers hooks;
  perf_records kernel_records;

private:
  void begin_log();
  void read_kernel_records();
  void take(code_record& each);
  [[nodiscard]] bool lacks_hooks(pid_t process) const;
  void note_lack_of_hooks();
  void check_hooks_of(const busy_thread& busy);
  void read_round();
  [[nodiscard]] bool has_unfollowed_work() const;
  void let_go_of_leavers();
  void plan_next_round(std::uint64_t cost);
  [[nodiscard]] bool has_idle_cpu(const round_ended& round, std::uint64_t now);
  reading take_reading(bool is_round, bool lets_go = true);

  scope scope_;
  namer* names_;
  sleeping_calls sleepers_;
  census census_;
  std::optional<kernel::cpu_quota> quota_;
  kernel::children_cpu children_;
  reading next_;
  /// The census has missed them. They are let go once the other sources have been read.
  std::vector<pid_t> gone_threads_;
  std::vector<pid_t> gone_processes_;
  std::set<std::string> gaps_;
  std::unordered_map<pid_t, std::uint64_t> work_without_hooks_;
  bool has_kernel_records_ = false;
  bool has_samples_ = false;
  bool has_begun_ = false;
  unsigned cpus_in_log_ = 0;
  std::uint64_t round_at_ = 0;
  std::uint64_t round_cost_ = 0;
  std::uint64_t due_at_ = 0;
  std::uint64_t paid_until_ = 0;
  /// When idle time was last weighed, what it and our own CPU time were then, and the answer.
  std::uint64_t weighed_at_ = 0;
  std::uint64_t spare_time_ = 0;
  bool has_idle_cpu_ = false;
};

} // namespace tscope::recorder
