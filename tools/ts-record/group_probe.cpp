#include "ts-record/group_probe.hpp"

#include <array>
#include <csignal>

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

[[noreturn]] void answer_questions(int line) {
  // Under our own name, `pkill ts-record` would look like a signal for the group.
  prctl(PR_SET_NAME, "tscope-group_probe");
  dup2(line, STDIN_FILENO);
  closefrom(STDIN_FILENO + 1);
  for (int number = 0; read(STDIN_FILENO, &number, sizeof number) == sizeof number;) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    const timespec at_once{};
    const int had = sigtimedwait(&one, nullptr, &at_once);
    send(STDIN_FILENO, &had, sizeof had, MSG_NOSIGNAL);
  }
  _exit(0);
}

} // namespace

void group_probe::start() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) return;
  if ((pid_ = fork()) == 0) answer_questions(ends[1]);
  close(ends[1]);
  line_ = ends[0];
}

void group_probe::end() const {
  // It is not signalled, since it may have been reaped, and its pid be another's.
  if (close(line_) == 0 && pid_ > 0) waitpid(pid_, nullptr, WUNTRACED);
}

bool group_probe::has_had(int signal) const {
  int had = 0;
  pollfd answer{.fd = line_, .events = POLLIN, .revents = 0};
  return send(line_, &signal, sizeof signal, MSG_NOSIGNAL) > 0 && poll(&answer, 1, 2000) == 1 &&
         read(line_, &had, sizeof had) == sizeof had && had == signal;
}

} // namespace tscope::tools
