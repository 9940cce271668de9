// Sleeping, polling and waiting for children.
#include "adapters/pthread/waits.hpp"

#include <csignal>
#include <cstdio>

#include <poll.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/wait.h>

namespace {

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

// The names with underscores are what _FORTIFY_SOURCE calls.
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

INTERPOSE_WAIT(POLL, timeout != 0, int, poll, (pollfd* set, nfds_t count, int timeout), (set, count, timeout))
INTERPOSE_WAIT(POLL, timeout != 0, int, __poll_chk,
               (pollfd* set, nfds_t count, int timeout, size_t room), (set, count, timeout, room))
INTERPOSE_WAIT(POLL, is_some_time(limit), int, ppoll,
               (pollfd* set, nfds_t count, const timespec* limit, const sigset_t* mask), (set, count, limit, mask))
INTERPOSE_WAIT(POLL, is_some_time(limit), int, __ppoll_chk,
               (pollfd* set, nfds_t count, const timespec* limit, const sigset_t* mask, size_t room),
               (set, count, limit, mask, room))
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
INTERPOSE_WAIT(POLL, is_some_time(limit), int, epoll_pwait2,
               (int set, epoll_event* events, int count, const timespec* limit, const sigset_t* mask),
               (set, events, count, limit, mask))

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
