#include "adapters/pthread/descriptor_keys.hpp"

#include "kernel/words.hpp"
#include "support/fixed_text.hpp"
#include "support/small_file.hpp"

#include <cstring>

#include <linux/netlink.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netinet/in.h>
#include <sys/stat.h>
#include <sys/un.h>

namespace tscope::adapters {
namespace {

struct socket_name {
  union {
    sockaddr any;
    sockaddr_un local;
    sockaddr_in version_4;
    sockaddr_in6 version_6;
  };
  socklen_t length = 0;

  /// Its length is 0 if the call fails.
  socket_name(long call, int descriptor) : local{}, length(sizeof local) {
    if (syscall(call, descriptor, &any, &length) != 0) length = 0;
  }
  socket_name(const sockaddr* address, socklen_t size)
      : local{}, length(std::min<socklen_t>(size, sizeof local)) {
    std::memcpy(&local, address, length);
  }

  [[nodiscard]] bool is_of_internet() const {
    return any.sa_family == AF_INET || any.sa_family == AF_INET6;
  }
  [[nodiscard]] bool has_path() const { return length > offsetof(sockaddr_un, sun_path); }
  /// Both versions have it in the same place.
  [[nodiscard]] std::uint16_t port() const { return version_4.sin_port; }
  /// Its last four bytes, which are the same for an address of version 4 in either form.
  [[nodiscard]] std::uint32_t host() const {
    return ntohl(any.sa_family == AF_INET ? version_4.sin_addr.s_addr
                                          : version_6.sin6_addr.s6_addr32[3]);
  }
  [[nodiscard]] bool is_loopback() const { return host() >> 24U == IN_LOOPBACKNET || host() <= 1; }

  [[nodiscard]] channel_key key() const {
    if (is_of_internet()) return key_of_channel(channel_family::address, port());
    if (any.sa_family != AF_UNIX || !has_path()) return 0;
    std::string_view path(&local.sun_path[0], length - offsetof(sockaddr_un, sun_path));
    // One may give it from another folder than the other.
    if (path.front() != '\0') path = path.substr(0, path.find('\0'));
    std::uint64_t sum = 0;
    for (const char each : path.substr(path.rfind('/') + 1))
      sum = mixed(sum, static_cast<unsigned char>(each));
    return key_of_channel(channel_family::address, sum, AF_UNIX);
  }
};

int socket_option(int descriptor, int name) {
  int value = 0;
  socklen_t length = sizeof value;
  getsockopt(descriptor, SOL_SOCKET, name, &value, &length);
  return value;
}

/// The inode at the other end of a Unix socket, or 0. No plainer call tells it.
std::uint32_t peer_of(std::uint64_t inode) {
  const struct {
    nlmsghdr head;
    unix_diag_req body;
  } question{{sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST, 0, 0},
             {AF_UNIX, 0, 0, ~0U, static_cast<std::uint32_t>(inode), UDIAG_SHOW_PEER, {~0U, ~0U}}};
  struct {
    nlmsghdr head;
    unix_diag_msg body;
    rtattr attribute;
    std::uint32_t peer;
  } answer{};
  const input_file kernel(static_cast<int>(syscall(
      SYS_socket, AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_SOCK_DIAG)));
  syscall(SYS_write, kernel.descriptor(), &question, sizeof question);
  syscall(SYS_read, kernel.descriptor(), &answer, sizeof answer);
  return answer.head.nlmsg_type == SOCK_DIAG_BY_FAMILY &&
                 answer.attribute.rta_type == UNIX_DIAG_PEER
             ? answer.peer
             : 0;
}

descriptor_keys connection_between(std::uint64_t own, std::uint64_t other) {
  return {key_of_channel(channel_family::connection, other, own),
          key_of_channel(channel_family::connection, own, other), true};
}

std::optional<descriptor_keys> keys_of_socket(int descriptor, std::uint64_t inode) {
  const socket_name own(SYS_getsockname, descriptor);
  if (!own.is_of_internet() && own.any.sa_family != AF_UNIX) return descriptor_keys{};
  const socket_name peer(SYS_getpeername, descriptor);
  const bool goes_by_names = own.is_of_internet() || own.has_path() || peer.has_path();
  if (goes_by_names && socket_option(descriptor, SO_TYPE) == SOCK_DGRAM) {
    if (own.is_of_internet() && own.port() == 0) return std::nullopt;
    return descriptor_keys{own.key(), key_of_address(&peer.any, peer.length), true};
  }
  if (peer.length == 0) {
    if (socket_option(descriptor, SO_ACCEPTCONN) == 0) return std::nullopt;
    return descriptor_keys{own.key(), 0, true};
  }
  if (own.is_of_internet())
    return peer.is_loopback() || peer.host() == own.host()
               ? connection_between(own.port(), peer.port())
               : descriptor_keys{};
  // A server's end has no inode until it is accepted, so a connection goes by the client's alone.
  constexpr std::uint64_t server = ~std::uint64_t{0};
  if (peer.has_path() && !own.has_path()) return connection_between(inode, server);
  const std::uint32_t other = peer_of(inode);
  if (other == 0) return descriptor_keys{};
  return connection_between(own.has_path() && !peer.has_path() ? server : inode, other);
}

/// All of these share one inode.
descriptor_keys keys_of_anonymous(int descriptor) {
  constexpr std::string_view of_eventfd = "eventfd-id: ";
  std::array<char, 192> room{};
  const std::string_view text = read_small_file(
      (fixed_text<48>() << "/proc/thread-self/fdinfo/" << descriptor).c_str(), room);
  if (text.find("sigmask:") != std::string_view::npos) return {own_signals, 0, true};
  const std::size_t at = text.find(of_eventfd);
  if (at == std::string_view::npos) return {};
  const channel_key key = key_of_channel(channel_family::eventfd,
                                         kernel::number_in(text.substr(at + of_eventfd.size())));
  return {key, key, true};
}

} // namespace

std::optional<descriptor_keys> find_keys(int descriptor) {
  struct stat file{};
  if (syscall(SYS_fstat, descriptor, &file) != 0) return std::nullopt;
  if (S_ISSOCK(file.st_mode)) return keys_of_socket(descriptor, file.st_ino);
  if ((file.st_mode & S_IFMT) == 0) return keys_of_anonymous(descriptor);
  const channel_key key = key_of_channel(channel_family::file, file.st_dev, file.st_ino);
  return descriptor_keys{key, key, S_ISFIFO(file.st_mode)};
}

channel_key key_of_address(const sockaddr* address, socklen_t length) {
  if (address == nullptr) return 0;
  const socket_name name(address, length);
  return !name.is_of_internet() || name.is_loopback() ? name.key() : 0;
}

} // namespace tscope::adapters
