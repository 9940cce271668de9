// What the kernel says of a run. Show it every event of the first pass, and then `start` it.
#pragma once

#include "model/log_facts.hpp"
#include "model/time_window.hpp"
#include "timeline/cpu/thread_life.hpp"

#include <optional>

namespace tscope::eventlog {

/// Of one thread, or the sums of several.
struct thread_figures {
  std::string name;
  std::uint32_t pid = 0;
  std::uint32_t tid = 0;
  /// The same, but also unique in a merged log.
  std::uint64_t id = 0;
  /// Its end, after which another thread may have its id.
  std::uint64_t until = 0;
  std::uint64_t count = 0;
  std::uint64_t cpu = 0;
  std::uint64_t in_kernel = 0;
  std::uint64_t spinning = 0;
  std::uint64_t runnable = 0;
  std::uint64_t blocked = 0;
  std::uint64_t page_faults = 0;
  std::uint64_t preemptions = 0;
  /// Its time on the critical path, which is filled in later.
  std::uint64_t critical = 0;
  bool is_helper = false;
  cpu_binding binding{};
  /// If it is a runtime's own: "collector", "compiler" or "idle".
  std::string group{};

  void include(const thread_figures& more);
};

struct cpu_figures : cpu_facts {
  /// The usual time between two readings.
  std::uint64_t step = 0;
  /// The busiest first.
  std::vector<thread_figures> threads;
  bool lacks_threads = false;
  /// Of the threads that are traced: all under ts-record, and otherwise the engines.
  thread_figures traced;
  /// How many of those had no engine, since 512 others had one.
  std::uint64_t threads_without_engine = 0;

  /// Of the whole process, without the tracer.
  std::uint64_t process = 0;
  std::uint64_t tracer = 0;
  std::uint64_t throttled = 0;
  /// What the hypervisor took of its CPUs.
  std::uint64_t stolen = 0;
  /// What others used of its CPUs, where the log tells.
  std::optional<std::uint64_t> other_programs;

  /// By how much its threads wanted more than its CPUs, and how many did at those times.
  std::uint64_t excess_demand = 0;
  double threads_when_crowded = 0;
  time_window most_crowded{0, 0};

  /// The time for which the events show engines running.
  std::uint64_t shown_running = 0;
  /// The work in those runs, and that which no run holds.
  std::uint64_t work_of_engines = 0;
  std::uint64_t work_outside_engines = 0;
  /// For how long tracing was paused.
  std::uint64_t paused = 0;

  /// Whether its threads wanted clearly more CPUs than they had.
  [[nodiscard]] bool is_crowded() const;
};

class cpu_meter {
public:
  [[gnu::always_inline]] void preview(const event& each) {
    engines_.add(each);
    if (const traits its = traits_of(each.kind); its.is(role::account) || its.is(role::process))
        [[unlikely]]
      book_.add(each);
  }

  void start(const log_facts& facts, time_window window);

  [[nodiscard]] const cpu_facts& cpus() const { return book_.cpus; }
  [[nodiscard]] bool is_of_whole_program() const {
    return has_accounts() && book_.cpus.is_recorded;
  }
  /// If not, the clock counts all running time as work, and nothing below it may be called.
  [[nodiscard]] bool has_accounts() const { return !lives_.empty(); }
  /// Of the thread that had this id at that time.
  [[nodiscard]] bool is_helper(std::uint64_t thread, std::uint64_t time) const;

  work_clock& clock() { return clock_; }

  /// The engine's work in the window, once the clock has come to its end.
  [[nodiscard]] std::uint64_t work_of(std::uint16_t engine) const;
  [[nodiscard]] std::uint64_t work_between(std::uint64_t from, std::uint64_t to) const;
  /// `summed_work` is the time of the runs that the log has only as sums.
  [[nodiscard]] cpu_figures finish(std::uint64_t summed_work) const;

private:
  [[nodiscard]] bool is_traced(const thread_life& life) const {
    return book_.cpus.is_recorded || !life.tenancies.empty();
  }
  [[nodiscard]] std::uint64_t running_until(std::uint16_t engine, std::uint64_t time) const {
    return whole_number(engines_.of(engine).at(static_cast<double>(time)).running);
  }
  void find_helpers();
  void add_threads(cpu_figures& figures) const;
  void add_processes(cpu_figures& figures) const;
  void add_demand(cpu_figures& figures) const;

  engine_history engines_;
  account_book book_;
  cpu_rules rules_;
  time_window window_;
  std::vector<thread_life> lives_;
  work_clock clock_;
  std::vector<std::uint64_t> work_before_; ///< by engine
};

} // namespace tscope::eventlog
