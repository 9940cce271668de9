// What the tests of ts-record need of the machine, and how they wait for a recorder.
#pragma once

#include "tests/support/tool_checks.hpp"

namespace tscope::testing {

/// Without them, a thread's CPU time is spread over its preemptions too, so load moves the span.
inline bool skips_without_switches() {
  return skips(!allows_switch_records(), "the kernel refuses perf events");
}

inline bool skips_off_x86_64() {
  return skips(scratch().run({"uname", "-m"}).out != "x86_64\n", "it needs x86-64");
}

/// For `unprivileged`.
inline strings kernel_modes() {
  return skips_without_switches() ? strings{"totals"} : strings{"switches", "totals"};
}

/// A line of a script.
inline std::string until(const std::string& condition) {
  return "until " + condition + "; do ((SECONDS < 200)); sleep 0.05; done\n";
}

/// Goes before a command, whose input then ends once the condition holds. That keeps a program
/// alive until its recorder has seen enough.
inline std::string input_until(const std::string& condition) {
  return "(set +o pipefail; " +
         until("((SECONDS > 100)) || { " + condition + "; } >/dev/null 2>&1") + ") | ";
}

} // namespace tscope::testing
