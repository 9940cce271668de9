// How processes under ts-record reach it.
//
// It listens on an abstract socket, which leaves no file, and keeps each message whole. A message
// is a warning for it to print, or one of those below. To the recorder of the
// program itself it answers with how that ended, and with the CPU time of its children.
#pragma once

#include "support/fixed_text.hpp"

#include <string_view>

#include <sys/socket.h>
#include <sys/un.h>

namespace tscope {

/// "<pid of the program>:<name of the socket>". Only ts-record sets it.
inline constexpr const char* supervisor_variable = "TSCOPE_SUPERVISOR";

/// When `ts-record --duration` is over, in nanoseconds of CLOCK_MONOTONIC.
inline constexpr const char* end_variable = "TSCOPE_ENDS_AT";

/// From a recorder. Followed by "<pid> <path>".
inline constexpr std::string_view log_opened_message = "opened ";
/// From a recorder. Followed by "<threads> <nanoseconds> <1 if a write failed> <processes>".
inline constexpr std::string_view log_closed_message = "closed ";
/// From a process that has no recorder, and writes its own log. Followed by "<pid> <path>".
inline constexpr std::string_view own_log_message = "writing ";

/// Both ts-record and the process may notice, and with one wording it is said once.
inline fixed_text<100> death_of_recorder(pid_t process) {
  fixed_text<100> text;
  text << "the recorder of process " << process << " has died, so its log ends early";
  return text;
}

struct socket_address {
  sockaddr_un address{};
  socklen_t size = 0;

  explicit socket_address(std::string_view name);
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&address); }
};

/// The variable as it was when first asked for, since a program may clear its environment.
std::string_view supervisor_of_process();

/// The pid of the program that ts-record started, or 0.
pid_t recorded_program();

inline bool is_recorded() {
  return recorded_program() != 0;
}

bool is_recorded_descendant();

/// A descriptor, or -1.
int connect_to_supervisor();

/// On a connection that stays open.
inline void send_to_supervisor(int connection, std::string_view kind, std::string_view rest) {
  std::array<iovec, 2> parts{{{const_cast<char*>(kind.data()), kind.size()},
                              {const_cast<char*>(rest.data()), rest.size()}}};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  sendmsg(connection, &message, MSG_NOSIGNAL);
}

/// 0 if the recording has no set end.
std::uint64_t end_of_recording();
bool has_passed(std::uint64_t end);

/// Has ts-record print a line, which keeps it out of the program's own standard error.
bool tell_supervisor(std::string_view text);

} // namespace tscope
