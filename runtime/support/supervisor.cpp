#include "support/supervisor.hpp"

#include "support/environment.hpp"
#include "support/fixed_text.hpp"
#include "support/host_guard.hpp"
#include "support/nanoseconds.hpp"

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <utility>

#include <unistd.h>

namespace tscope {

socket_address::socket_address(std::string_view name) {
  name = name.substr(0, sizeof address.sun_path - 1);
  address.sun_family = AF_UNIX;
  std::ranges::copy(name, &address.sun_path[1]);
  size = static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.size());
}

std::string_view supervisor_of_process() {
  static constinit fixed_text<100> value;
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { value << variable(supervisor_variable); });
  return value.view();
}

pid_t recorded_program() {
  const std::string_view value = supervisor_of_process();
  pid_t pid = 0;
  std::from_chars(value.begin(), value.end(), pid);
  return pid;
}

bool is_recorded_descendant() {
  return is_recorded() && recorded_program() != getpid();
}

std::uint64_t end_of_recording() {
  return is_recorded() ? count_variable(end_variable, 1, ~std::uint64_t{0}).value_or(0) : 0;
}

bool has_passed(std::uint64_t end) {
  return end != 0 && system_nanoseconds() >= end;
}

int connect_to_supervisor() {
  if (!is_recorded()) return -1;
  const std::string_view value = supervisor_of_process();
  const socket_address address(value.substr(value.find(':') + 1));
  // A ts-record that is stopped must hold up nobody.
  const int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (connection < 0 || connect(connection, address.get(), address.size) == 0) return connection;
  close(connection);
  return -1;
}

bool tell_supervisor(std::string_view text) {
  const host_guard guard;
  const int connection = connect_to_supervisor();
  if (connection < 0) return false;
  const bool is_sent = send(connection, text.data(), text.size(), MSG_NOSIGNAL) > 0;
  close(connection);
  return is_sent;
}

} // namespace tscope
