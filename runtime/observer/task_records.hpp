// The kernel's records of a job's threads: each fork, exec, switch and exit.
#pragma once

#include "kernel/switch_records.hpp"
#include "observer/observation.hpp"

namespace tscope::observer {

class task_records {
public:
  /// False with `errno` set.
  bool open(const kernel::followed& job) {
    only_ = job.has_descendants ? 0 : job.processes.front();
    perf_event_attr wanted = kernel::event_for_switches();
    wanted.comm = wanted.comm_exec = 1;
    return rings_.open(wanted, job, kernel::ring_size_for_switches());
  }

  [[nodiscard]] const kernel::perf_rings& rings() const { return rings_; }

  /// Appends what is new, in order for each CPU.
  void drain(observations& into) {
    rings_.drain([&](const perf_event_header& header, std::span<const char> record) {
      if (std::optional<observation> seen = decode(header, record);
          seen && (only_ == 0 || seen->process == only_))
        into.push_back(std::move(*seen));
    });
  }

private:
  static std::optional<observation> decode(const perf_event_header& header,
                                           std::span<const char> record) {
    const kernel::record_ending by(record);
    const auto id_at = [record](std::size_t at) { return kernel::word_in<pid_t>(record, at); };
    switch (header.type) {
    case PERF_RECORD_SWITCH: return {{by.time, by.process, by.thread, switched{state_in(header)}}};
    case PERF_RECORD_EXIT: return {{by.time, by.process, by.thread, ended{}}};
    case PERF_RECORD_FORK: return {{by.time, id_at(8), id_at(16), began{by.process, by.thread}}};
    case PERF_RECORD_COMM: {
      const bool is_exec = (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
      renamed change{is_exec ? renamed::source::exec : renamed::source::thread_name, {}};
      change.name.add(&record[16]);
      return {{by.time, id_at(8), id_at(12), change}};
    }
    default: return std::nullopt;
    }
  }

  static thread_state state_in(const perf_event_header& header) {
    if ((header.misc & PERF_RECORD_MISC_SWITCH_OUT) == 0) return thread_state::on_cpu;
    return (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? thread_state::preempted
                                                                    : thread_state::blocked;
  }

  kernel::perf_rings rings_;
  /// Older kernels follow child processes in any case.
  pid_t only_ = 0;
};

} // namespace tscope::observer
