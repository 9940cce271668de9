#include "ts-record/recorder.hpp"

#include "support/recorder_link.hpp"
#include "ts-record/preloading.hpp"

#include <fmt/format.h>

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <sstream>
#include <system_error>
#include <utility>

namespace tscope::tools {
namespace {

std::string receive(int line) {
  std::array<char, 1024> text{};
  ssize_t size = 0;
  // One that had no use for our last message resets the connection, with its own still to read.
  while ((size = recv(line, text.data(), text.size(), 0)) < 0 && errno == ECONNRESET) {
  }
  return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(size, 0))};
}

/// One that is stopped must hold up nobody.
void transmit(int line, const std::string& text) {
  send(line, text.data(), text.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
}

} // namespace

recorder::recorder(std::vector<std::string> arguments,
                   const std::vector<std::pair<std::string, std::string>>& settings) {
  arguments.insert(arguments.begin(), find_module("tscope-recorder"));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0 ||
      (pid_ = fork()) < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start the recorder");
  if (pid_ == 0) {
    // Signals for the program's process group must not end it.
    setsid();
    dup2(ends[1], STDIN_FILENO);
    fcntl(STDIN_FILENO, F_SETFD, 0);
    unsetenv(recorder_variable);
    for (const auto& [name, value] : settings) setenv(name.c_str(), value.c_str(), 1);
    std::vector<char*> words;
    words.reserve(arguments.size() + 1);
    for (std::string& each : arguments) words.push_back(each.data());
    words.push_back(nullptr);
    execv(words[0], words.data());
    _exit(1);
  }
  close(ends[1]);
  // Not in the place of a standard stream that we were started without.
  line_ = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
  close(ends[0]);
}

std::optional<std::string> recorder::await_address() const {
  const std::string address = receive(line_);
  return address.empty() ? std::nullopt : std::optional(address);
}

void recorder::take_outcome() {
  std::istringstream message(receive(line_));
  close(std::exchange(line_, -1));
  closed_log log;
  if (std::string kind; !(message >> kind >> log.is_whole >> log.duration_ns >> log.threads >>
                          log.processes >> log.has_samples >> log.survivors))
    return;
  for (std::string name; std::getline(message >> std::ws, name);)
    log.names_of_survivors.push_back(name);
  outcome_ = log;
}

void recorder::tell_of_reaping(pid_t process, const rusage& used) const {
  const auto nanoseconds = [](timeval time) {
    return time.tv_sec * std::nano::den + time.tv_usec * 1000;
  };
  transmit(line_, fmt::format("reaped {} {} {} {}", process,
                              nanoseconds(used.ru_utime) + nanoseconds(used.ru_stime),
                              nanoseconds(used.ru_stime), used.ru_minflt + used.ru_majflt));
}

void recorder::tell_of_ending(const std::string& how) const {
  const std::string text = "ended " + how;
  send(line_, text.data(), text.size(), MSG_NOSIGNAL);
}

void recorder::send_signal(int number) const {
  if (line_ >= 0) kill(pid_, number);
}

} // namespace tscope::tools
