// How a process reaches its recorder.
//
// The recorder listens on an abstract socket, which leaves no file, and keeps each message whole.
// A process connects once for each message, and waits for no answer.
#pragma once

#include "support/fixed_text.hpp"

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdint>
#include <span>

namespace tscope {

/// A `recorder_address`. Only ts-record sets it.
inline constexpr const char* recorder_variable = "TSCOPE_RECORDER";

struct recorder_address {
  std::uint64_t process = 0;
  std::uint64_t socket = 0;
  /// Any user can reach the socket, but only the job can read its variables.
  std::uint64_t secret = 0;
  /// The segment of System V memory that holds the `job_state`.
  std::uint64_t job_state = 0;
  /// Tells builds apart whose shared memory differs.
  std::uint64_t layout = 0;
  /// The `kernel::confinement_of_this_process` that the job began with.
  std::uint64_t confinement = 0;

  using text = fixed_text<128>;
  /// All zeros for text that is none.
  static recorder_address in(std::string_view written);
  [[nodiscard]] text as_text() const;
  [[nodiscard]] socklen_t store_socket(sockaddr_un& into) const;
};

/// Starts each message.
struct message_head {
  enum class kind : std::uint8_t {
    warning, ///< which follows
    arena,   ///< as a descriptor. The sender's command follows
    maps,    ///< the sender's, as a descriptor
  };

  std::uint64_t secret = 0;
  kind is = kind::warning;
  pid_t parent = 0;
  bool is_fork = false;
  /// By the log's clock.
  std::uint64_t time = 0;
  std::uint64_t cpu_time = 0;
};

/// The variable as it was when first asked for, since a program may clear its environment.
const recorder_address& recorder_of_job();

/// Whether this process runs under ts-record.
inline bool is_recorded() {
  return recorder_of_job().process != 0;
}

/// A descriptor, or -1.
int connect_to(const recorder_address& recorder);
/// `descriptor` may be -1.
bool send_message(int connection, const message_head& head, std::string_view rest, int descriptor);

/// Has ts-record print a line, which keeps it out of the program's own standard error.
bool tell_recorder(std::string_view warning);
/// Before the process forbids others to open them.
void give_maps_to_recorder();

} // namespace tscope
