#include "ts-record/child.hpp"

#include "common/command.hpp"
#include "support/recorder_link.hpp"
#include "ts-record/preloading.hpp"

#include <cstring>
#include <filesystem>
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

child::child(const program* found, char** arguments, const inherited_signals& signals) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_BLOCK, &all, nullptr);
  signals_ = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
  if (found == nullptr) return;
  const std::string& path = found->path;
  const std::vector<std::pair<std::string, std::string>> variables = variables_for_hooks(path);
  // The job's orphans come to us, so that the recorder learns what they have used.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  group_probe_.start();
  std::array<int, 2> line{};
  if (signals_ < 0 || pipe2(line.data(), O_CLOEXEC) != 0 || (pid_ = fork()) < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start " + path);
  if (pid_ == 0) {
    // SIGKILL cannot be passed on in any other way.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(line[1]);
    for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
    std::array<char, sizeof(recorder_address::text)> address{};
    if (read(line[0], address.data(), address.size() - 1) <= 0) _exit(1);
    setenv(recorder_variable, address.data(), 1);
    signals.restore();
    execvp(path.c_str(), arguments);
    const int error = errno;
    tell("cannot run " + path + ": " +
         (error == ENOENT ? "its interpreter is missing" : std::strerror(error)));
    _exit(error == ENOENT ? program_error::not_found : program_error::cannot_run);
  }
  close(line[0]);
  start_line_ = line[1];
}

void child::start(const std::string& address, const recorder& writer) {
  writer_ = &writer;
  if (pid_ == 0) return;
  std::ignore = write(start_line_, address.data(), address.size());
  close(start_line_);
  // Whoever is at the other end of a pipe must see the program close it.
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  std::error_code unknown;
  // All of our own are closed on exec.
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unknown))
    if (const int inherited = std::stoi(entry.path().filename());
        nothing >= 0 && inherited != STDERR_FILENO && fcntl(inherited, F_GETFD) == 0)
      dup2(nothing, inherited);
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
    if (pid_ == 0 || has_ended()) {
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
  int status = 0;
  rusage used{};
  for (pid_t changed = 0;
       (changed = wait4(-1, &status, WNOHANG | WUNTRACED | WCONTINUED, &used)) > 0;) {
    const bool is_gone = WIFEXITED(status) || WIFSIGNALED(status);
    if (is_gone && changed != writer_->pid()) writer_->tell_of_reaping(changed, used);
    if (changed != pid_) continue;
    is_stopped_ = WIFSTOPPED(status);
    if (!is_gone) continue;
    status_ = status;
    writer_->tell_of_ending(ending());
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
