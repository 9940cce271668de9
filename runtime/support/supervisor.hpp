// How processes under ts-record reach it.
//
// It listens on an abstract socket, which leaves no file, and keeps each message whole. A message
// is a warning for it to print, or one of the two below from a recorder. To the recorder of the
// program itself it answers with how that ended.
#pragma once

#include <string_view>

#include <sys/socket.h>
#include <sys/un.h>

namespace tscope {

/// "<pid of the program>:<name of the socket>". Only ts-record sets it.
inline constexpr const char* supervisor_variable = "TSCOPE_SUPERVISOR";

/// What ts-record has added to LD_PRELOAD for libomp, which is the last in it. "off" if it was told
/// not to, or nothing.
inline constexpr const char* libomp_variable = "TSCOPE_LIBOMP";

/// Followed by "<pid> <path>".
inline constexpr std::string_view log_opened_message = "opened ";
/// Followed by "<threads that were traced> <nanoseconds>".
inline constexpr std::string_view log_closed_message = "closed ";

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

/// Has ts-record print a line, which keeps it out of the program's own standard error.
bool tell_supervisor(std::string_view text);

} // namespace tscope
