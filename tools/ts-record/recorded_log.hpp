#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <sys/types.h>

namespace tscope::tools {

/// The log of one process, from its start or an `exec` to its end or the next.
struct recorded_log {
  pid_t process = 0;
  std::string path;
  /// If not, the process writes it itself.
  bool has_recorder = true;
  bool is_closed = false;
  /// Its recorder died, or a write failed.
  bool is_partial = false;
  /// Something has removed or overwritten it.
  bool is_gone = false;
  bool ended_in_exec = false;
  std::uint64_t threads = 0;
  std::uint64_t processes = 1;
  std::uint64_t duration_ns = 0;
};

/// Fills in what only the file can tell, once the program has ended.
void inspect(recorded_log& log);

/// Removes the logs of mere wrappers, and gives the name that was asked for to the program that
/// they started. Its log comes first afterwards.
void see_through_wrappers(std::vector<recorded_log>& logs, pid_t program, bool is_script);

/// Says where the logs are, and what to run next.
void tell_of_logs(const std::vector<recorded_log>& logs, bool have_samples);

} // namespace tscope::tools
