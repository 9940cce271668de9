#include "support/host_guard.hpp"

#include <ctime>
#include <initializer_list>

namespace tscope {

signal_block::signal_block() {
  sigset_t all;
  sigfillset(&all);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) sigdelset(&all, fault);
  pthread_sigmask(SIG_BLOCK, &all, &saved_);
}

signal_block::~signal_block() {
  pthread_sigmask(SIG_SETMASK, &saved_, nullptr);
}

write_signal_guard::~write_signal_guard() {
  const errno_guard keep_errno;
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : {SIGPIPE, SIGXFSZ}) {
    if (sigismember(&pending, signal) == 0 || sigismember(&already_pending_, signal) != 0) continue;
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, signal);
    const timespec at_once{};
    sigtimedwait(&one, nullptr, &at_once);
  }
}

} // namespace tscope
