#include "support/recorder_link.hpp"

#include "support/environment.hpp"
#include "support/host_guard.hpp"
#include "support/small_file.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

namespace tscope {
namespace {

constexpr std::array parts_of_address{&recorder_address::process, &recorder_address::socket,
                                      &recorder_address::secret,  &recorder_address::job_state,
                                      &recorder_address::layout,  &recorder_address::confinement};

} // namespace

recorder_address recorder_address::in(std::string_view written) {
  recorder_address found;
  for (const auto part : parts_of_address) {
    const auto [end, error] = std::from_chars(written.begin(), written.end(), found.*part);
    if (error != std::errc()) return {};
    written = {std::min(end + 1, written.end()), written.end()};
  }
  return found;
}

recorder_address::text recorder_address::as_text() const {
  text written;
  for (const auto part : parts_of_address)
    written << (written.view().empty() ? "" : ":") << this->*part;
  return written;
}

socklen_t recorder_address::store_socket(sockaddr_un& into) const {
  const auto name = fixed_text<32>() << "tscope-" << socket;
  into = {.sun_family = AF_UNIX, .sun_path = {}};
  std::ranges::copy(name.view(), &into.sun_path[1]);
  return static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + name.view().size());
}

const recorder_address& recorder_of_job() {
  static constinit recorder_address address;
  static constinit pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, [] { address = recorder_address::in(variable(recorder_variable)); });
  return address;
}

// By bare system calls, since the program may stand in front of the C library's functions, and may
// have yet to be initialised.
int connect_to(const recorder_address& recorder) {
  sockaddr_un address{};
  const socklen_t size = recorder.store_socket(address);
  // A recorder that is stopped must hold up nobody.
  const long connection =
      syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (connection < 0 || syscall(SYS_connect, connection, &address, size) == 0)
    return static_cast<int>(connection);
  syscall(SYS_close, connection);
  return -1;
}

bool send_message(int connection, const message_head& head, std::string_view rest, int descriptor) {
  std::array<iovec, 2> parts{{{const_cast<message_head*>(&head), sizeof head},
                              {const_cast<char*>(rest.data()), rest.size()}}};
  msghdr message{};
  message.msg_iov = parts.data();
  message.msg_iovlen = parts.size();
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof descriptor)> control{};
  if (descriptor >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    auto* rights = new (control.data()) cmsghdr{};
    rights->cmsg_len = CMSG_LEN(sizeof descriptor);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(&control[CMSG_LEN(0)], &descriptor, sizeof descriptor);
  }
  return syscall(SYS_sendmsg, connection, &message, MSG_NOSIGNAL) > 0;
}

static bool send_to_job(message_head::kind is, std::string_view rest, int descriptor) {
  const int connection = is_recorded() ? connect_to(recorder_of_job()) : -1;
  if (connection < 0) return false;
  const bool is_sent = send_message(connection, {recorder_of_job().secret, is}, rest, descriptor);
  syscall(SYS_close, connection);
  return is_sent;
}

bool tell_recorder(std::string_view warning) {
  const host_guard guard;
  return send_to_job(message_head::kind::warning, warning, -1);
}

void give_maps_to_recorder() {
  const host_guard guard;
  send_to_job(message_head::kind::maps, "", input_file("/proc/self/maps").descriptor());
}

} // namespace tscope
