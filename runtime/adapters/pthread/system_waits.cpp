// Sleeping, and waiting for children.
#include "adapters/pthread/waits.hpp"

#include <csignal>
#include <cstdio>

#include <sys/resource.h>
#include <sys/wait.h>

namespace {

bool may_hang(int options) {
  return (options & WNOHANG) == 0;
}

} // namespace

// clang-format off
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
INTERPOSE_WAIT(SLEEP, tscope::adapters::is_some_time(limit), int, sigtimedwait,
               (const sigset_t* set, siginfo_t* info, const timespec* limit), (set, info, limit))

INTERPOSE_WAIT(JOIN, true, pid_t, wait, (int* status), (status))
INTERPOSE_WAIT(JOIN, may_hang(options), pid_t, waitpid, (pid_t child, int* status, int options), (child, status, options))
INTERPOSE_WAIT(JOIN, may_hang(options), pid_t, wait3, (int* status, int options, rusage* usage), (status, options, usage))
INTERPOSE_WAIT(JOIN, may_hang(options), pid_t, wait4,
               (pid_t child, int* status, int options, rusage* usage), (child, status, options, usage))
INTERPOSE_WAIT(JOIN, may_hang(options), int, waitid,
               (idtype_t kind, id_t child, siginfo_t* info, int options), (kind, child, info, options))
INTERPOSE_WAIT(JOIN, true, int, system, (const char* command), (command))
INTERPOSE_WAIT(JOIN, true, int, pclose, (FILE* stream), (stream))
// clang-format on
