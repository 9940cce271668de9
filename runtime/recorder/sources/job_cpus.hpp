// The CPUs that a job could use. A launcher, a runtime or the program may bind a thread at any
// time, so these are the CPUs on which some part of its work was allowed.
#pragma once

#include "kernel/accounts.hpp"

#include <vector>

namespace tscope::recorder {

class job_cpus {
public:
  explicit job_cpus(pid_t root)
      : mask_(cpu_mask::of_thread(root)), before_(kernel::unused_time_of(mask_)), total_(before_),
        work_allowed_(static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF))) {}

  /// Since its last reading.
  void note_work(pid_t thread, std::uint64_t cpu_time) {
    const cpu_mask its = cpu_mask::of_thread(thread);
    for (unsigned cpu = 0; cpu < work_allowed_.size(); ++cpu)
      if (its.has(cpu)) work_allowed_[cpu] += cpu_time;
    work_ += cpu_time;
  }

  /// Ends a round. The totals are of the CPUs that counted in each.
  kernel::unused_time read_unused_time() {
    // Less is a shell or a loader, before the binding.
    constexpr std::uint64_t least_share_in_percent = 1;
    const kernel::unused_time now = kernel::unused_time_of(mask_);
    total_.idle += now.idle - std::min(before_.idle, now.idle);
    total_.stolen += now.stolen - std::min(before_.stolen, now.stolen);
    before_ = now;
    cpu_mask used;
    bool has_changed = false;
    for (unsigned cpu = 0; cpu < work_allowed_.size(); ++cpu) {
      if (100 * work_allowed_[cpu] > least_share_in_percent * work_) used.add(cpu);
      has_changed = has_changed || used.has(cpu) != mask_.has(cpu);
    }
    if (has_changed && used.count() != 0) before_ = kernel::unused_time_of(mask_ = used);
    return total_;
  }

  [[nodiscard]] unsigned count() const { return mask_.count(); }

private:
  cpu_mask mask_;
  kernel::unused_time before_;
  kernel::unused_time total_;
  std::vector<std::uint64_t> work_allowed_;
  std::uint64_t work_ = 0;
};

} // namespace tscope::recorder
