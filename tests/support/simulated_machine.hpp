// A made-up kernel that shares its CPUs among threads, a millisecond at a time, and the log that
// ts-record would write of that.
#pragma once

#include "format/schema.hpp"

#include <string>
#include <vector>

namespace tscope::testing {

struct thread_step {
  enum class kind : std::uint8_t {
    computes,
    in_system_calls,
    takes_page_faults,
    holds_lock,
    waits
  };

  kind is = kind::computes;
  unsigned milliseconds = 0;
  eventlog::stop_status status = eventlog::stop_status::foreign_call;
  eventlog::stop_detail detail = eventlog::stop_detail::unknown;
  /// Of a hold, which is of one millisecond, or of a wait that a hook sees.
  std::string site{};
};

struct thread_script {
  std::string name;
  std::vector<thread_step> steps;
  unsigned repeats = 1;
};

struct simulated_machine {
  unsigned cpus = 2;
  /// Milliseconds of CPU time in every hundred, or 0 for no limit.
  unsigned quota = 0;
  unsigned busy_programs = 0;
  bool has_switches = true;
  bool has_accounts = true;

  /// All the threads start at once.
  [[nodiscard]] std::string log_of(const std::vector<thread_script>& threads) const;
};

} // namespace tscope::testing
