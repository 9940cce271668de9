// Finds the names of a job's sites and samples, on a thread of its own. Reading a module's debug
// information can take seconds. That must not hold up the log, nor take a CPU from the job, so it
// waits until one is idle, or the job has ended, or too much has piled up.
#pragma once

#include "recorder/stacks/job_code.hpp"
#include "recorder/stacks/sample_namer.hpp"
#include "recorder/threads/facts.hpp"
#include "trace/shared/names.hpp"

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>

namespace tscope::recorder {

/// It must last until the process ends. Its members are for one thread.
class namer {
public:
  /// The log's id for a site of that process.
  std::uint32_t add_site(pid_t process, const trace::site_text& site);
  /// The same for where a thread sleeps, of whose registers only the stack pointer is known.
  std::uint32_t add_site(pid_t process, thread_snapshot asleep);
  /// Fills in `stack` some time later. With no snapshot, the sample was lost.
  void add_sample(pid_t process, std::optional<thread_snapshot> taken,
                  const std::shared_ptr<sampled_stack>& stack);
  void note_exec(pid_t process);
  void end_process(pid_t process);
  void end_all_processes();

  /// For each pass.
  void pace(bool has_idle_cpu, std::uint64_t now);
  /// Works on all that there is, for at most that long. True once it is done.
  bool catch_up(std::chrono::milliseconds limit);

  /// Those not given before. They include those of every sample that is named by now.
  std::string take_definitions();
  /// What stands for the sites that are still to be resolved, as of that call.
  [[nodiscard]] const std::string& provisional_definitions() const { return provisional_; }
  std::set<std::string> take_gaps();

private:
  struct task {
    std::size_t size;
    std::uint64_t added_at;
    std::function<void(std::string&)> run;
    /// Of its site.
    std::string provisional{};
    std::shared_ptr<sampled_stack> stack{};
  };

  /// The id of the site, which is 0 if there are too many, and whether it is new.
  std::pair<std::uint32_t, bool> number_site(const std::string& identity);
  std::shared_ptr<sampled_process> state_of(pid_t process);
  void add(task fresh);
  void work();

  // The thread's.
  module_library library_;
  sample_namer samples_;

public:
  job_code code{library_};

private:
  std::unordered_map<std::string, std::uint32_t> sites_;
  std::unordered_map<pid_t, std::shared_ptr<sampled_process>> sampled_;
  script_sampler scripts_;
  std::string provisional_;
  std::uint64_t now_ = 0;
  bool has_thread_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  /// The first stays until it is done.
  std::deque<task> tasks_;
  std::size_t tasks_size_ = 0;
  std::size_t provisional_size_ = 0;
  bool may_work_ = false;
  std::string definitions_;
  std::set<std::string> gaps_;
};

} // namespace tscope::recorder
