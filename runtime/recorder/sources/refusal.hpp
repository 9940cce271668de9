#pragma once

#include "kernel/words.hpp"
#include "support/small_file.hpp"
#include "support/warn.hpp"

#include <cerrno>

namespace tscope::recorder {

inline std::string_view how_to_allow_perf_events(int error) {
  std::array<char, 16> text{};
  if (kernel::number_in(read_small_file("/proc/sys/kernel/perf_event_paranoid", text)) > 2)
    return "Allow them with: sudo sysctl kernel.perf_event_paranoid=2";
  if (error == ENOMEM) return "Allow them by raising ulimit -l, or kernel.perf_event_mlock_kb";
  if (error == EMFILE) return "Allow them by raising ulimit -n";
  return "In a container, allow perf_event_open, as Docker's --cap-add PERFMON does";
}

/// `sampling` says what that means for samples.
inline void warn_of_refused_perf_events(int error, std::string_view sampling) {
  warn("the kernel refuses its switch records (", describe_error(error),
       "), so work comes from totals every 20 ms, and preempted threads show as running", sampling,
       ". ", how_to_allow_perf_events(error), ". TSCOPE_SWITCHES=off silences this");
}

} // namespace tscope::recorder
