// The CPUs that a job could use. A launcher, a runtime or the program may bind a thread at any
// time, so these are the CPUs on which some part of its work was allowed.
#pragma once

#include "format/append.hpp"
#include "kernel/accounts.hpp"

#include <unordered_map>
#include <utility>
#include <vector>

namespace tscope::recorder {

class job_cpus {
public:
  explicit job_cpus(pid_t root)
      : root_(root), mask_(cpu_mask::of_thread(root)), before_(kernel::unused_time_of(mask_)),
        total_(before_), work_allowed_(static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF))) {}

  /// Since its last reading.
  void note_work(pid_t thread, std::uint64_t cpu_time) {
    const cpu_mask its = cpu_mask::of_thread(thread);
    for (unsigned cpu = 0; cpu < work_allowed_.size(); ++cpu)
      if (its.has(cpu)) work_allowed_[cpu] += cpu_time;
    work_ += cpu_time;
    note_binding(thread, its);
  }

  /// The events for those that have changed.
  std::string take_bindings(std::uint64_t time) {
    std::string events;
    for (const auto& [thread, its] : std::exchange(fresh_bindings_, {}))
      eventlog::append<"binding">(events, time, thread, its.first_cpu, its.cpus, available_);
    return events;
  }

  /// The event for which they are, if that has changed. So merged logs count a CPU only once.
  std::string take_set(std::uint64_t time) {
    std::string bits((work_allowed_.size() + 7) / 8, '\0');
    for (unsigned cpu = 0; cpu < work_allowed_.size(); ++cpu)
      if (mask_.has(cpu)) bits[cpu / 8] = static_cast<char>(bits[cpu / 8] | 1 << cpu % 8);
    std::string event;
    if (std::exchange(logged_set_, bits) != bits)
      eventlog::append<"cpu_set">(event, time, root_, id_of_machine(), bits);
    return event;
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
  struct binding {
    unsigned first_cpu = 0;
    unsigned cpus = 0;

    bool operator==(const binding&) const = default;
  };

  /// It lasts until the kernel is booted again, and is the same in every namespace.
  static std::uint64_t id_of_machine() {
    std::array<char, 64> text{};
    return std::hash<std::string_view>()(read_small_file("/proc/sys/kernel/random/boot_id", text));
  }

  void note_binding(pid_t thread, const cpu_mask& its) {
    // Those that have ended stay until then. The others are only logged once more.
    constexpr std::size_t most_known = 4096;
    binding now{0, its.count()};
    if (now.cpus == 0 || (now.cpus >= available_ && !bindings_.contains(thread))) return;
    while (!its.has(now.first_cpu)) ++now.first_cpu;
    if (bindings_.size() == most_known) bindings_.clear();
    if (std::exchange(bindings_[thread], now) != now) fresh_bindings_.emplace_back(thread, now);
  }

  /// Whoever started us chose these.
  unsigned available_ = cpu_mask::of_this_thread().count();
  std::unordered_map<pid_t, binding> bindings_;
  std::vector<std::pair<pid_t, binding>> fresh_bindings_;
  pid_t root_;
  std::string logged_set_;
  cpu_mask mask_;
  kernel::unused_time before_;
  kernel::unused_time total_;
  std::vector<std::uint64_t> work_allowed_;
  std::uint64_t work_ = 0;
};

} // namespace tscope::recorder
