#include "ts-record/child.hpp"

#include "common/command.hpp"
#include "kernel/accounts.hpp"
#include "support/supervisor.hpp"
#include "ts-record/observing.hpp"

#include <cstring>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

constexpr std::array changed_signals{SIGPIPE, SIGXFSZ, SIGCHLD};

bool is_stop_signal(int number) {
  return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

void take_default_action(int number) {
  sigset_t one;
  sigemptyset(&one);
  sigaddset(&one, number);
  (void)std::signal(number, SIG_DFL);
  (void)raise(number);
  sigprocmask(SIG_UNBLOCK, &one, nullptr);
  sigprocmask(SIG_BLOCK, &one, nullptr);
}

} // namespace

inherited_signals::inherited_signals() {
  sigprocmask(SIG_BLOCK, nullptr, &mask_);
  for (const int number : changed_signals)
    if (std::signal(number, SIG_DFL) == SIG_IGN) sigaddset(&ignored_, number);
}

void inherited_signals::restore() const {
  for (const int number : changed_signals)
    (void)std::signal(number, sigismember(&ignored_, number) != 0 ? SIG_IGN : SIG_DFL);
  sigprocmask(SIG_SETMASK, &mask_, nullptr);
}

child::child(const program& found, char** arguments, const inherited_signals& signals,
             const std::string& supervisor, std::optional<tree_setting> tree)
    : notes_(tree ? tree->notes : nullptr) {
  const std::string& path = found.path;
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  signals_ = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
  // Recorders become our children, so that none is left a zombie where nothing else reaps.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  group_probe_.start();
  if (signals_ < 0 || (pid_ = fork()) < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start " + path);
  if (pid_ == 0) {
    // SIGKILL cannot be passed on in any other way.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv(supervisor_variable, (std::to_string(getpid()) + ":" + supervisor).c_str(), 1);
    if (found.is_static || tree) await_observer(arguments, tree.has_value());
    signals.restore();
    execvpe(path.c_str(), arguments, tree ? as_arguments(tree->environment).data() : environ);
    const int error = errno;
    tell("cannot run " + path + ": " +
         (error == ENOENT ? "its interpreter is missing" : std::strerror(error)));
    _exit(error == ENOENT ? program_error::not_found : program_error::cannot_run);
  }
  // Whoever is at the other end of a pipe must see the program close it.
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO})
    if (nothing >= 0 && fcntl(stream, F_GETFD) == 0) dup2(nothing, stream);
}

bool child::take_signals() {
  for (signalfd_siginfo signal{}; read(signals_, &signal, sizeof signal) == sizeof signal;) {
    const auto number = static_cast<int>(signal.ssi_signo);
    if (number == SIGCHLD) {
      reap();
      continue;
    }
    if (number == kept_signal_) {
      has_had_kept_signal_ = true;
      continue;
    }
    if (has_ended()) {
      if (number == SIGINT || number == SIGTERM || number == SIGHUP) return false;
      continue;
    }
    const bool has_reached_program = group_probe_.has_had(number) && getpgid(pid_) == getpgrp();
    if (!has_reached_program && !std::cmp_equal(signal.ssi_pid, pid_) &&
        !std::cmp_equal(signal.ssi_pid, getpid()))
      kill(pid_, number);
    if (is_stop_signal(number)) stop_request_ = number;
  }
  // The shell is waiting for us to stop, but a program may choose not to.
  if (is_stopped_ && stop_request_ != 0) take_default_action(std::exchange(stop_request_, 0));
  return true;
}

void child::reap() {
  constexpr int changes = WNOHANG | WUNTRACED | WCONTINUED;
  // A look comes first, since only a zombie tells its children's time from its own.
  for (siginfo_t next{};
       waitid(P_ALL, 0, &next, changes | WEXITED | WNOWAIT) == 0 && next.si_pid != 0; next = {}) {
    const pid_t changed = next.si_pid;
    if (changed == pid_) children_cpu_ = kernel::children_cpu_time_of(pid_);
    int status = 0;
    rusage used{};
    if (wait4(changed, &status, changes, &used) != changed) continue;
    const bool is_gone = WIFEXITED(status) || WIFSIGNALED(status);
    if (is_gone && notes_ != nullptr)
      notes_->post({tree::note::kind::waited, getpid(), getpid(), changed, tree::usage::of(used)});
    if (changed != pid_) continue;
    is_stopped_ = WIFSTOPPED(status);
    total_cpu_ = tree::usage::of(used).cpu;
    if (is_gone) status_ = status;
  }
}

std::string child::ending() const {
  if (!WIFSIGNALED(*status_)) return "exit";
  const char* name = sigabbrev_np(WTERMSIG(*status_));
  return "SIG" + (name != nullptr ? name : std::to_string(WTERMSIG(*status_)));
}

void child::end_likewise() const {
  group_probe_.end();
  if (!WIFSIGNALED(*status_)) _exit(WEXITSTATUS(*status_));
  // A core dump of ours would replace the program's.
  prctl(PR_SET_DUMPABLE, 0);
  take_default_action(WTERMSIG(*status_));
  _exit(128 + WTERMSIG(*status_));
}

} // namespace tscope::tools
