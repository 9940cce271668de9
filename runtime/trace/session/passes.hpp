// The work of the thread that has the role of writing.
#pragma once

#include "support/cpu_mask.hpp"
#include "trace/output/log_file.hpp"
#include "trace/output/log_sources.hpp"

namespace tscope::trace {

/// Takes over the file. A failure gives a warning.
bool begin_log(const log_file& claimed, definition_source& definitions, kernel_source& kernel);

/// Writes all that is published. If the file fails, the log is closed. `is_last` says that no
/// other pass may follow for long.
void write_pass(bool is_last = false);

/// Once the phase is `closing`.
void close_log(std::uint64_t end_time);

/// In a forked child: lets go of the parent's file.
void disown_log();

/// When passes happen. It makes the calling thread known as the one that writes.
class pacing {
public:
  pacing();

  /// Whether the regular interval has come round. If so, the clock has been refined.
  bool begin_round();

  /// Returns after the interval, or once a wake-up has come since `begin_round`.
  void await_next_round() const;

private:
  void move_to_next_engine();

  cpu_mask cpus_ = cpu_mask::of_this_thread();
  std::uint64_t last_tick_;
  std::uint32_t wake_ups_seen_ = 0;
  std::uint16_t last_host_ = 0;
};

} // namespace tscope::trace
