// Reading, writing and locking by descriptor. The names with underscores are what _FORTIFY_SOURCE
// calls.
#include "adapters/pthread/calls.hpp"
#include "adapters/pthread/descriptor_keys.hpp"

#include <cstdarg>

#include <fcntl.h>
#include <sys/socket.h>

// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier)
INTERPOSE_IO(in, from, ssize_t, read, (int from, void* to, size_t size), (from, to, size))
INTERPOSE_IO(in, from, ssize_t, __read_chk, (int from, void* to, size_t size, size_t room), (from, to, size, room))
INTERPOSE_IO(in, from, ssize_t, readv, (int from, const iovec* to, int count), (from, to, count))
INTERPOSE_IO(in, from, ssize_t, pread, (int from, void* to, size_t size, off_t at), (from, to, size, at))
INTERPOSE_IO(in, from, ssize_t, pread64, (int from, void* to, size_t size, off64_t at), (from, to, size, at))
INTERPOSE_IO(in, from, ssize_t, __pread_chk,
             (int from, void* to, size_t size, off_t at, size_t room), (from, to, size, at, room))
INTERPOSE_IO(in, from, ssize_t, __pread64_chk,
             (int from, void* to, size_t size, off64_t at, size_t room), (from, to, size, at, room))
INTERPOSE_IO(in, from, ssize_t, preadv, (int from, const iovec* to, int count, off_t at), (from, to, count, at))
INTERPOSE_IO(in, from, ssize_t, preadv64, (int from, const iovec* to, int count, off64_t at), (from, to, count, at))
INTERPOSE_IO(in, from, ssize_t, recv, (int from, void* to, size_t size, int flags), (from, to, size, flags))
INTERPOSE_IO(in, from, ssize_t, __recv_chk,
             (int from, void* to, size_t size, size_t room, int flags), (from, to, size, room, flags))
INTERPOSE_IO(in, from, ssize_t, recvfrom,
             (int from, void* to, size_t size, int flags, sockaddr* peer, socklen_t* length),
             (from, to, size, flags, peer, length))
INTERPOSE_IO(in, from, ssize_t, __recvfrom_chk,
             (int from, void* to, size_t size, size_t room, int flags, sockaddr* peer, socklen_t* length),
             (from, to, size, room, flags, peer, length))
INTERPOSE_IO(in, from, ssize_t, recvmsg, (int from, msghdr* to, int flags), (from, to, flags))
INTERPOSE_IO(in, from, int, recvmmsg,
             (int from, mmsghdr* to, unsigned count, int flags, timespec* limit), (from, to, count, flags, limit))
INTERPOSE_IO(in, from, ssize_t, splice,
             (int from, off64_t* from_at, int to, off64_t* to_at, size_t size, unsigned flags),
             (from, from_at, to, to_at, size, flags))

INTERPOSE_IO(out, to, ssize_t, write, (int to, const void* from, size_t size), (to, from, size))
INTERPOSE_IO(out, to, ssize_t, writev, (int to, const iovec* from, int count), (to, from, count))
INTERPOSE_IO(out, to, ssize_t, pwrite, (int to, const void* from, size_t size, off_t at), (to, from, size, at))
INTERPOSE_IO(out, to, ssize_t, pwrite64, (int to, const void* from, size_t size, off64_t at), (to, from, size, at))
INTERPOSE_IO(out, to, ssize_t, pwritev, (int to, const iovec* from, int count, off_t at), (to, from, count, at))
INTERPOSE_IO(out, to, ssize_t, pwritev64, (int to, const iovec* from, int count, off64_t at), (to, from, count, at))
INTERPOSE_IO(out, to, ssize_t, send, (int to, const void* from, size_t size, int flags), (to, from, size, flags))
INTERPOSE_IO(out, to, ssize_t, sendmsg, (int to, const msghdr* from, int flags), (to, from, flags))
INTERPOSE_IO(out, to, int, sendmmsg, (int to, mmsghdr* from, unsigned count, int flags), (to, from, count, flags))
INTERPOSE_IO(out, to, ssize_t, sendfile, (int to, int from, off_t* at, size_t size), (to, from, at, size))
INTERPOSE_IO(out, to, ssize_t, sendfile64, (int to, int from, off64_t* at, size_t size), (to, from, at, size))
INTERPOSE_IO(in, from, int, eventfd_read, (int from, std::uint64_t* count), (from, count))
INTERPOSE_IO(out, to, int, eventfd_write, (int to, std::uint64_t count), (to, count))

INTERPOSE_CALL(for_disk, int, fsync, (int file), (file))
INTERPOSE_CALL(for_disk, int, fdatasync, (int file), (file))
INTERPOSE_CALL(for_disk, int, syncfs, (int file), (file))
INTERPOSE_CALL(for_disk, int, msync, (void* start, size_t size, int flags), (start, size, flags))
INTERPOSE_CALL(for_disk, int, sync_file_range,
             (int file, off64_t at, off64_t size, unsigned flags), (file, at, size, flags))

// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

namespace {

using namespace tscope::adapters;

using tscope::signal_kind;
using tscope::eventlog::stop_detail;

template <class Signature, class... Arguments>
int locking_file(const void* caller, next_function<Signature>& next, int file, Arguments... rest) {
  return waiting_on(note_use_of_lock(file), [&] {
    return calling(call_cause(tscope::eventlog::stop_status::blocked, stop_detail::other_lock),
                   caller, next, file, rest...);
  });
}

int control_file(const void* caller, next_function<int(int, int, ...)>& next, int file, int command,
                 void* argument) {
  if (command == F_SETLK || command == F_SETLKW || command == F_OFD_SETLK ||
      command == F_OFD_SETLKW)
    return locking_file(caller, next, file, command, argument);
  const int result = next.get()(file, command, argument);
  if (command == F_DUPFD || command == F_DUPFD_CLOEXEC) note_copy(file, result);
  return result;
}

template <class Signature, class... Arguments>
int accepting(const void* caller, next_function<Signature>& next, int listener, Arguments... rest) {
  const channel_wait wait;
  const int client =
      calling(call_cause(transfer::in, stop_detail::client), caller, next, listener, rest...);
  if (client >= 0 && wait.has_lasted()) wait.note_waker(key_awaited(listener, transfer::in));
  return note_opening(client, is_client);
}

/// A bad address gets an error from the kernel, so it is read only afterwards.
template <class Call> auto sending_to(const sockaddr* peer, socklen_t length, Call call) {
  if (peer == nullptr || !has_context()) return call();
  const std::uint64_t began = tscope::for_adapters::ticks();
  const auto result = call();
  if (const auto key = result >= 0 || errno == EINPROGRESS ? key_of_address(peer, length) : 0)
    signal_channel(key, signal_kind::post, began);
  return result;
}

} // namespace

INTERPOSE(int, flock, (int file, int operation)) {
  return locking_file(CALLER, next_flock, file, operation);
}

INTERPOSE(int, lockf, (int file, int command, off_t size)) {
  return locking_file(CALLER, next_lockf, file, command, size);
}

INTERPOSE(int, lockf64, (int file, int command, off64_t size)) {
  return locking_file(CALLER, next_lockf64, file, command, size);
}

INTERPOSE(int, accept, (int from, sockaddr* peer, socklen_t* length)) {
  return accepting(CALLER, next_accept, from, peer, length);
}

INTERPOSE(int, accept4, (int from, sockaddr* peer, socklen_t* length, int flags)) {
  return accepting(CALLER, next_accept4, from, peer, length, flags);
}

INTERPOSE(int, connect, (int from, const sockaddr* peer, socklen_t length)) {
  note_opening(from, 0);
  return sending_to(peer, length, [=, caller = CALLER] {
    return calling(call_cause(transfer::in), caller, next_connect, from, peer, length);
  });
}

INTERPOSE(ssize_t, sendto,
          (int to, const void* from, size_t size, int flags, const sockaddr* peer,
           socklen_t length)) {
  return sending_to(peer, length, [=, caller = CALLER] {
    return transferring(transfer::out, to, caller, next_sendto, to, from, size, flags, peer,
                        length);
  });
}

INTERPOSE(int, listen, (int socket, int backlog)) {
  if (is_tracing()) tscope::for_adapters::note_server();
  return next_listen.get()(socket, backlog);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_FILE_CONTROL(name)                                                               \
  INTERPOSE(int, name, (int file, int command, ...)) {                                             \
    std::va_list rest;                                                                             \
    va_start(rest, command);                                                                       \
    void* const argument = va_arg(rest, void*);                                                    \
    va_end(rest);                                                                                  \
    return control_file(CALLER, next_##name, file, command, argument);                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

INTERPOSE_FILE_CONTROL(fcntl)
INTERPOSE_FILE_CONTROL(fcntl64)
