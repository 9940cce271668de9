// Reading, writing and locking by descriptor. The names with underscores are what _FORTIFY_SOURCE
// calls.
#include "adapters/pthread/calls.hpp"

#include <cstdarg>

#include <fcntl.h>
#include <sys/socket.h>

// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier)
INTERPOSE_CALL(for_input, ssize_t, read, (int from, void* to, size_t size), (from, to, size))
INTERPOSE_CALL(for_input, ssize_t, __read_chk, (int from, void* to, size_t size, size_t room), (from, to, size, room))
INTERPOSE_CALL(for_input, ssize_t, readv, (int from, const iovec* to, int count), (from, to, count))
INTERPOSE_CALL(for_input, ssize_t, pread, (int from, void* to, size_t size, off_t at), (from, to, size, at))
INTERPOSE_CALL(for_input, ssize_t, pread64, (int from, void* to, size_t size, off64_t at), (from, to, size, at))
INTERPOSE_CALL(for_input, ssize_t, __pread_chk,
               (int from, void* to, size_t size, off_t at, size_t room), (from, to, size, at, room))
INTERPOSE_CALL(for_input, ssize_t, __pread64_chk,
               (int from, void* to, size_t size, off64_t at, size_t room), (from, to, size, at, room))
INTERPOSE_CALL(for_input, ssize_t, preadv, (int from, const iovec* to, int count, off_t at), (from, to, count, at))
INTERPOSE_CALL(for_input, ssize_t, preadv64, (int from, const iovec* to, int count, off64_t at), (from, to, count, at))
INTERPOSE_CALL(for_input, ssize_t, recv, (int from, void* to, size_t size, int flags), (from, to, size, flags))
INTERPOSE_CALL(for_input, ssize_t, __recv_chk,
               (int from, void* to, size_t size, size_t room, int flags), (from, to, size, room, flags))
INTERPOSE_CALL(for_input, ssize_t, recvfrom,
               (int from, void* to, size_t size, int flags, sockaddr* peer, socklen_t* length),
               (from, to, size, flags, peer, length))
INTERPOSE_CALL(for_input, ssize_t, __recvfrom_chk,
               (int from, void* to, size_t size, size_t room, int flags, sockaddr* peer, socklen_t* length),
               (from, to, size, room, flags, peer, length))
INTERPOSE_CALL(for_input, ssize_t, recvmsg, (int from, msghdr* to, int flags), (from, to, flags))
INTERPOSE_CALL(for_input, int, recvmmsg,
               (int from, mmsghdr* to, unsigned count, int flags, timespec* limit), (from, to, count, flags, limit))
INTERPOSE_CALL(for_input, int, accept, (int from, sockaddr* peer, socklen_t* length), (from, peer, length))
INTERPOSE_CALL(for_input, int, accept4,
               (int from, sockaddr* peer, socklen_t* length, int flags), (from, peer, length, flags))
INTERPOSE_CALL(for_input, int, connect, (int from, const sockaddr* peer, socklen_t length), (from, peer, length))
INTERPOSE_CALL(for_input, ssize_t, splice,
               (int from, off64_t* from_at, int to, off64_t* to_at, size_t size, unsigned flags),
               (from, from_at, to, to_at, size, flags))

INTERPOSE_CALL(for_output, ssize_t, write, (int to, const void* from, size_t size), (to, from, size))
INTERPOSE_CALL(for_output, ssize_t, writev, (int to, const iovec* from, int count), (to, from, count))
INTERPOSE_CALL(for_output, ssize_t, pwrite, (int to, const void* from, size_t size, off_t at), (to, from, size, at))
INTERPOSE_CALL(for_output, ssize_t, pwrite64, (int to, const void* from, size_t size, off64_t at), (to, from, size, at))
INTERPOSE_CALL(for_output, ssize_t, pwritev, (int to, const iovec* from, int count, off_t at), (to, from, count, at))
INTERPOSE_CALL(for_output, ssize_t, pwritev64, (int to, const iovec* from, int count, off64_t at), (to, from, count, at))
INTERPOSE_CALL(for_output, ssize_t, send, (int to, const void* from, size_t size, int flags), (to, from, size, flags))
INTERPOSE_CALL(for_output, ssize_t, sendto,
               (int to, const void* from, size_t size, int flags, const sockaddr* peer, socklen_t length),
               (to, from, size, flags, peer, length))
INTERPOSE_CALL(for_output, ssize_t, sendmsg, (int to, const msghdr* from, int flags), (to, from, flags))
INTERPOSE_CALL(for_output, int, sendmmsg, (int to, mmsghdr* from, unsigned count, int flags), (to, from, count, flags))
INTERPOSE_CALL(for_output, ssize_t, sendfile, (int to, int from, off_t* at, size_t size), (to, from, at, size))
INTERPOSE_CALL(for_output, ssize_t, sendfile64, (int to, int from, off64_t* at, size_t size), (to, from, at, size))

INTERPOSE_CALL(for_disk, int, fsync, (int file), (file))
INTERPOSE_CALL(for_disk, int, fdatasync, (int file), (file))
INTERPOSE_CALL(for_disk, int, syncfs, (int file), (file))
INTERPOSE_CALL(for_disk, int, msync, (void* start, size_t size, int flags), (start, size, flags))
INTERPOSE_CALL(for_disk, int, sync_file_range,
               (int file, off64_t at, off64_t size, unsigned flags), (file, at, size, flags))

INTERPOSE_CALL(for_lock, int, flock, (int file, int operation), (file, operation))
INTERPOSE_CALL(for_lock, int, lockf, (int file, int command, off_t size), (file, command, size))
INTERPOSE_CALL(for_lock, int, lockf64, (int file, int command, off64_t size), (file, command, size))
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INTERPOSE_FILE_CONTROL(name)                                                               \
  INTERPOSE(int, name, (int file, int command, ...)) {                                             \
    std::va_list rest;                                                                             \
    va_start(rest, command);                                                                       \
    void* const argument = va_arg(rest, void*);                                                    \
    va_end(rest);                                                                                  \
    if (command != F_SETLKW && command != F_OFD_SETLKW)                                            \
      return next_##name.get()(file, command, argument);                                           \
    return tscope::adapters::calling(tscope::adapters::for_lock, CALLER, next_##name, file,        \
                                     command, argument);                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

INTERPOSE_FILE_CONTROL(fcntl)
INTERPOSE_FILE_CONTROL(fcntl64)
