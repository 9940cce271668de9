// What keeps our system calls from showing on a thread that belongs to the host.
#pragma once

#include <cerrno>
#include <csignal>

#include <pthread.h>

namespace tscope {

class errno_guard {
public:
  errno_guard() = default;
  errno_guard(const errno_guard&) = delete;
  errno_guard& operator=(const errno_guard&) = delete;
  ~errno_guard() { errno = saved_; }

private:
  int saved_ = errno;
};

/// Keeps `errno`, and holds off cancellation, which would unwind through functions that cannot
/// throw.
class host_guard {
public:
  host_guard() { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state_); }
  host_guard(const host_guard&) = delete;
  host_guard& operator=(const host_guard&) = delete;
  ~host_guard() { pthread_setcancelstate(cancel_state_, nullptr); }

private:
  errno_guard errno_;
  int cancel_state_ = PTHREAD_CANCEL_ENABLE;
};

/// Holds off every signal but those of faults, which kill the process if they are blocked.
class signal_block {
public:
  signal_block();
  signal_block(const signal_block&) = delete;
  signal_block& operator=(const signal_block&) = delete;
  ~signal_block();

private:
  sigset_t saved_{};
};

/// Swallows the SIGPIPE or SIGXFSZ that a failed write of ours raises.
class write_signal_guard {
public:
  write_signal_guard() { sigpending(&already_pending_); }
  write_signal_guard(const write_signal_guard&) = delete;
  write_signal_guard& operator=(const write_signal_guard&) = delete;
  ~write_signal_guard();

private:
  signal_block blocked_;
  sigset_t already_pending_{};
};

} // namespace tscope
