// The kernel's record of each time that a process's threads get a CPU or leave one.
#pragma once

#include "kernel/perf_rings.hpp"

#include <bit>

namespace tscope::kernel {

struct context_switch {
  enum class kind : std::uint8_t { in, preempted, blocked, ended };

  std::uint64_t time; ///< by CLOCK_MONOTONIC
  pid_t thread;
  kind is;
};

inline perf_event_attr event_for_switches() {
  perf_event_attr wanted{};
  wanted.config = PERF_COUNT_SW_DUMMY;
  wanted.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME;
  wanted.context_switch = wanted.task = wanted.sample_id_all = wanted.exclude_kernel = 1;
  return wanted;
}

/// A user may lock 516 KiB for each CPU, which all recorders share.
inline std::size_t ring_size_for_switches() {
  return std::bit_floor(
      std::clamp<std::size_t>((4U << 20U) / perf_rings::cpus(), 32U << 10U, 256U << 10U));
}

class switch_records {
public:
  /// False with `errno` set.
  bool open(pid_t process) {
    process_ = process;
    return rings_.open(event_for_switches(), {{process}}, ring_size_for_switches());
  }

  [[nodiscard]] bool is_open() const { return rings_.is_open(); }
  [[nodiscard]] std::uint64_t lost() const { return rings_.lost(); }
  [[nodiscard]] std::vector<int> descriptors() const { return rings_.descriptors(); }

  /// Appends what is new, in order for each CPU.
  void drain(std::vector<context_switch>& into) {
    rings_.drain([&](const perf_event_header& header, std::span<const char> record) {
      using enum context_switch::kind;
      const record_ending by(record);
      if ((header.type != PERF_RECORD_SWITCH && header.type != PERF_RECORD_EXIT) ||
          by.process != process_)
        return;
      context_switch::kind is = header.type == PERF_RECORD_EXIT ? ended : in;
      if (is == in && (header.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0)
        is = (header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0 ? preempted : blocked;
      into.push_back({by.time, by.thread, is});
    });
  }

private:
  pid_t process_ = 0;
  perf_rings rings_;
};

} // namespace tscope::kernel
