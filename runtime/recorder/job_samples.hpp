// The samples of a job that is recorded from outside. The kernel takes them, and tells of each
// change of a process's code, since the process may have gone by the time that they are read.
#pragma once

#include "observer/job_feed.hpp"
#include "recorder/kernel_samples.hpp"
#include "recorder/sample_feed.hpp"

namespace tscope::recorder {

class job_samples final : public sample_source {
public:
  /// Null, with a note in the log, if the kernel refuses. The feed must outlive it.
  static std::unique_ptr<job_samples> open(observer::job_feed& job);

  void drain(std::optional<std::uint64_t> end) override;

private:
  void take(const kernel_samples::record& each);
  sampled_process& process_for(pid_t id);
  void forget(pid_t id);

  const observer::rows* rows_ = nullptr;
  kernel_samples from_kernel_;
  std::map<pid_t, sampled_process> processes_;
  /// Their first threads have ended, which the others may outlive.
  std::deque<pid_t> ended_;
  /// They wait for their threads to get rows.
  std::deque<std::pair<pid_t, named_sample>> without_row_;
};

} // namespace tscope::recorder
