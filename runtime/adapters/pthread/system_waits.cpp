// Sleeping, and waiting for children.
#include "adapters/pthread/channels.hpp"
#include "support/host_guard.hpp"

#include <csignal>
#include <cstdio>

#include <sys/resource.h>
#include <sys/wait.h>

using namespace tscope;
using namespace tscope::adapters;

namespace {

constinit next_function<pid_t(pid_t, int*, int, rusage*)> real_wait4("wait4");

bool may_hang(int options) {
  return (options & WNOHANG) == 0;
}

/// A shell waits for its children by waiting for their signal.
bool has_children() {
  const errno_guard keep_errno;
  siginfo_t unused{};
  return has_context() &&
         syscall(SYS_waitid, P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT, nullptr) == 0;
}

/// The sleeper may ignore it, so only the last one counts.
void announce_signal(pid_t process, int number) {
  if (process > 0 && number != 0)
    signal_channel(key_of_channel(channel_family::signals, static_cast<std::uint64_t>(process)),
                   signal_kind::close);
}

/// `reaped()` gives the child that the call has reaped, or 0.
template <class Signature, class Reaped, class... Arguments>
auto wait_for_child(const void* caller, int options, const rusage& used, Reaped reaped,
                    next_function<Signature>& next, Arguments... arguments) {
  const bool is_noted = is_traced_thread();
  if (is_noted && may_hang(options)) for_adapters::note_wait_for_child();
  const auto result = may_hang(options) ? waiting(TSCOPE_STOP_JOIN, caller, next, arguments...)
                                        : next.get()(arguments...);
  const pid_t child = result >= 0 ? reaped(result) : 0;
  if (is_noted && is_traced_thread() && (child != 0 || may_hang(options)))
    for_adapters::note_reaped(child, used);
  return result;
}

/// The whole family is this one system call, which gives the usage for nothing.
pid_t wait_for(const void* caller, pid_t wanted, int* status, int options, rusage* used) {
  int own_status = 0;
  rusage own_usage{};
  if (status == nullptr) status = &own_status;
  if (used == nullptr) used = &own_usage;
  const auto reaped = [status](pid_t child) {
    return child != 0 && (WIFEXITED(*status) || WIFSIGNALED(*status)) ? child : 0;
  };
  return wait_for_child(caller, options, *used, reaped, real_wait4, wanted, status, options, used);
}

} // namespace

INTERPOSE(pid_t, wait, (int* status)) {
  return wait_for(CALLER, -1, status, 0, nullptr);
}

INTERPOSE(pid_t, waitpid, (pid_t wanted, int* status, int options)) {
  return wait_for(CALLER, wanted, status, options, nullptr);
}

INTERPOSE(pid_t, wait3, (int* status, int options, rusage* used)) {
  return wait_for(CALLER, -1, status, options, used);
}

INTERPOSE(pid_t, wait4, (pid_t wanted, int* status, int options, rusage* used)) {
  return wait_for(CALLER, wanted, status, options, used);
}

INTERPOSE(int, waitid, (idtype_t kind, id_t id, siginfo_t* info, int options)) {
  const auto reaped = [=](int /*result*/) {
    const bool has_reaped =
        info != nullptr && (options & WNOWAIT) == 0 &&
        (info->si_code == CLD_EXITED || info->si_code == CLD_KILLED || info->si_code == CLD_DUMPED);
    return has_reaped ? info->si_pid : 0;
  };
  return wait_for_child(CALLER, options, {}, reaped, next_waitid, kind, id, info, options);
}

INTERPOSE(int, sigsuspend, (const sigset_t* mask)) {
  const channel_wait wait;
  const int result =
      waiting(has_children() ? TSCOPE_STOP_JOIN : TSCOPE_STOP_SLEEP, CALLER, next_sigsuspend, mask);
  wait.end(own_signals);
  return result;
}

INTERPOSE(int, kill, (pid_t process, int number)) {
  announce_signal(process, number);
  return next_kill.get()(process, number);
}

INTERPOSE(int, sigqueue, (pid_t process, int number, sigval value)) {
  announce_signal(process, number);
  return next_sigqueue.get()(process, number, value);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
/// `is_signalled` says by the call's `result` whether a signal has ended it.
#define INTERPOSE_SLEEP(may_block, is_signalled, type, name, parameters, arguments)                \
  INTERPOSE(type, name, parameters) {                                                              \
    if (!(may_block)) return next_##name.get() arguments;                                          \
    const channel_wait wait;                                                                       \
    const type result = waiting(TSCOPE_STOP_SLEEP, CALLER, next_##name WITH_ARGUMENTS arguments);  \
    if (is_signalled) wait.end(own_signals);                                                       \
    return result;                                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

// clang-format off
INTERPOSE_SLEEP(true, result != 0, unsigned, sleep, (unsigned seconds), (seconds))
INTERPOSE_SLEEP(true, result != 0, int, usleep, (useconds_t time), (time))
INTERPOSE_SLEEP(true, result != 0, int, nanosleep, (const timespec* time, timespec* left), (time, left))
INTERPOSE_SLEEP(true, result != 0, int, clock_nanosleep,
                (clockid_t clock, int flags, const timespec* time, timespec* left), (clock, flags, time, left))
INTERPOSE_SLEEP(true, result != 0, int, thrd_sleep, (const timespec* time, timespec* left), (time, left))
INTERPOSE_SLEEP(true, result != 0, int, pause, (), ())
INTERPOSE_SLEEP(true, result == 0, int, sigwait, (const sigset_t* set, int* number), (set, number))
INTERPOSE_SLEEP(true, result > 0, int, sigwaitinfo, (const sigset_t* set, siginfo_t* info), (set, info))
INTERPOSE_SLEEP(is_some_time(limit), result > 0, int, sigtimedwait,
                (const sigset_t* set, siginfo_t* info, const timespec* limit), (set, info, limit))
INTERPOSE_WAIT(JOIN, true, int, system, (const char* command), (command))
// clang-format on
