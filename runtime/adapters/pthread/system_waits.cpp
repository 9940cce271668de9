// Sleeping, polling, input, output and waiting for children. Input that is ready is no wait:
// copying it is work, and a file is always ready.
#include "adapters/pthread/waits.hpp"
#include "support/host_guard.hpp"

#include <climits>
#include <cstdio>

#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

// clang-format off
INTERPOSE_WAIT(POLL, timeout != 0, int, poll, (pollfd* set, nfds_t count, int timeout), (set, count, timeout))
// clang-format on

namespace {

bool is_unready(int descriptor, short events) {
  const tscope::errno_guard keep_errno;
  pollfd one{.fd = descriptor, .events = events, .revents = 0};
  return next_poll.get()(&one, 1, 0) == 0;
}

bool lacks_input(int descriptor, int flags = 0) {
  return (flags & MSG_DONTWAIT) == 0 && is_unready(descriptor, POLLIN);
}

/// stdio reads by a call that cannot be interposed.
bool lacks_input(FILE* stream) {
  return stream->_IO_read_ptr >= stream->_IO_read_end && stream->_fileno >= 0 &&
         lacks_input(stream->_fileno);
}

/// A pipe that has room for some bytes may block on the rest.
bool lacks_room(int descriptor, std::size_t size) {
  if (size <= PIPE_BUF) return is_unready(descriptor, POLLOUT);
  const tscope::errno_guard keep_errno;
  struct stat status{};
  return fstat(descriptor, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

bool is_some_time(const timespec* limit) {
  return limit == nullptr || limit->tv_sec != 0 || limit->tv_nsec != 0;
}

bool is_some_time(const timeval* limit) {
  return limit == nullptr || limit->tv_sec != 0 || limit->tv_usec != 0;
}

bool may_hang(int options) {
  return (options & WNOHANG) == 0;
}

} // namespace

// The names with underscores are what _FORTIFY_SOURCE and inlined stdio call.
// clang-format off
// NOLINTBEGIN(bugprone-reserved-identifier)
INTERPOSE_WAIT(SLEEP, true, unsigned, sleep, (unsigned seconds), (seconds))
INTERPOSE_WAIT(SLEEP, true, int, usleep, (useconds_t time), (time))
INTERPOSE_WAIT(SLEEP, true, int, nanosleep, (const timespec* time, timespec* left), (time, left))
INTERPOSE_WAIT(SLEEP, true, int, clock_nanosleep,
               (clockid_t clock, int flags, const timespec* time, timespec* left), (clock, flags, time, left))
INTERPOSE_WAIT(SLEEP, true, int, thrd_sleep, (const timespec* time, timespec* left), (time, left))
INTERPOSE_WAIT(SLEEP, true, int, pause, (), ())
INTERPOSE_WAIT(SLEEP, true, int, sigsuspend, (const sigset_t* mask), (mask))
INTERPOSE_WAIT(SLEEP, true, int, sigwait, (const sigset_t* set, int* number), (set, number))
INTERPOSE_WAIT(SLEEP, true, int, sigwaitinfo, (const sigset_t* set, siginfo_t* info), (set, info))
INTERPOSE_WAIT(SLEEP, is_some_time(limit), int, sigtimedwait,
               (const sigset_t* set, siginfo_t* info, const timespec* limit), (set, info, limit))

INTERPOSE_WAIT(POLL, timeout != 0, int, __poll_chk,
               (pollfd* set, nfds_t count, int timeout, size_t room), (set, count, timeout, room))
INTERPOSE_WAIT(POLL, is_some_time(limit), int, ppoll,
               (pollfd* set, nfds_t count, const timespec* limit, const sigset_t* mask), (set, count, limit, mask))
INTERPOSE_WAIT(POLL, is_some_time(limit), int, select,
               (int count, fd_set* in, fd_set* out, fd_set* errors, timeval* limit), (count, in, out, errors, limit))
INTERPOSE_WAIT(POLL, is_some_time(limit), int, pselect,
               (int count, fd_set* in, fd_set* out, fd_set* errors, const timespec* limit, const sigset_t* mask),
               (count, in, out, errors, limit, mask))
INTERPOSE_WAIT(POLL, timeout != 0, int, epoll_wait,
               (int set, epoll_event* events, int count, int timeout), (set, events, count, timeout))
INTERPOSE_WAIT(POLL, timeout != 0, int, epoll_pwait,
               (int set, epoll_event* events, int count, int timeout, const sigset_t* mask),
               (set, events, count, timeout, mask))

INTERPOSE_WAIT(READ, lacks_input(from), ssize_t, read, (int from, void* to, size_t size), (from, to, size))
INTERPOSE_WAIT(READ, lacks_input(from), ssize_t, __read_chk,
               (int from, void* to, size_t size, size_t room), (from, to, size, room))
INTERPOSE_WAIT(READ, lacks_input(from), ssize_t, readv, (int from, const iovec* to, int count), (from, to, count))
INTERPOSE_WAIT(READ, lacks_input(from, flags), ssize_t, recv,
               (int from, void* to, size_t size, int flags), (from, to, size, flags))
INTERPOSE_WAIT(READ, lacks_input(from, flags), ssize_t, recvfrom,
               (int from, void* to, size_t size, int flags, sockaddr* peer, socklen_t* length),
               (from, to, size, flags, peer, length))
INTERPOSE_WAIT(READ, lacks_input(from, flags), ssize_t, recvmsg, (int from, msghdr* to, int flags), (from, to, flags))
INTERPOSE_WAIT(READ, lacks_input(from), int, accept, (int from, sockaddr* peer, socklen_t* length), (from, peer, length))
INTERPOSE_WAIT(READ, lacks_input(from), int, accept4,
               (int from, sockaddr* peer, socklen_t* length, int flags), (from, peer, length, flags))

INTERPOSE_WAIT(READ, lacks_input(from), size_t, fread,
               (void* to, size_t size, size_t count, FILE* from), (to, size, count, from))
INTERPOSE_WAIT(READ, lacks_input(from), size_t, __fread_chk,
               (void* to, size_t room, size_t size, size_t count, FILE* from), (to, room, size, count, from))
INTERPOSE_WAIT(READ, lacks_input(from), char*, fgets, (char* to, int size, FILE* from), (to, size, from))
INTERPOSE_WAIT(READ, lacks_input(from), char*, __fgets_chk,
               (char* to, size_t room, int size, FILE* from), (to, room, size, from))
INTERPOSE_WAIT(READ, lacks_input(from), ssize_t, getline, (char** to, size_t* size, FILE* from), (to, size, from))
INTERPOSE_WAIT(READ, lacks_input(from), ssize_t, __getdelim,
               (char** to, size_t* size, int end, FILE* from), (to, size, end, from))
INTERPOSE_WAIT(READ, lacks_input(from), int, getc, (FILE* from), (from))
INTERPOSE_WAIT(READ, lacks_input(from), int, fgetc, (FILE* from), (from))
INTERPOSE_WAIT(READ, lacks_input(from), int, __uflow, (FILE* from), (from))

INTERPOSE_WAIT(WRITE, lacks_room(to, size), ssize_t, write, (int to, const void* from, size_t size), (to, from, size))
INTERPOSE_WAIT(WRITE, lacks_room(to, size), ssize_t, send,
               (int to, const void* from, size_t size, int flags), (to, from, size, flags))
INTERPOSE_WAIT(WRITE, size * count > PIPE_BUF && lacks_room(to->_fileno, size * count), size_t, fwrite,
               (const void* from, size_t size, size_t count, FILE* to), (from, size, count, to))

INTERPOSE_WAIT(JOIN, true, pid_t, wait, (int* status), (status))
INTERPOSE_WAIT(JOIN, may_hang(options), pid_t, waitpid, (pid_t child, int* status, int options), (child, status, options))
INTERPOSE_WAIT(JOIN, may_hang(options), pid_t, wait3, (int* status, int options, rusage* usage), (status, options, usage))
INTERPOSE_WAIT(JOIN, may_hang(options), pid_t, wait4,
               (pid_t child, int* status, int options, rusage* usage), (child, status, options, usage))
INTERPOSE_WAIT(JOIN, may_hang(options), int, waitid,
               (idtype_t kind, id_t child, siginfo_t* info, int options), (kind, child, info, options))
INTERPOSE_WAIT(JOIN, true, int, system, (const char* command), (command))
INTERPOSE_WAIT(JOIN, true, int, pclose, (FILE* stream), (stream))
// NOLINTEND(bugprone-reserved-identifier)
// clang-format on
