#include "ts-scale/launcher.hpp"

#include "common/command.hpp"

#include <algorithm>
#include <cstdio>
#include <system_error>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace tscope::tools {
namespace {

std::string end_of(int file) {
  constexpr off_t most_kept = 8192;
  const off_t size = lseek(file, 0, SEEK_END);
  std::string text(static_cast<std::size_t>(std::clamp<off_t>(size, 0, most_kept)), '\0');
  const ssize_t got = pread(file, text.data(), text.size(), std::max<off_t>(size - most_kept, 0));
  text.resize(static_cast<std::size_t>(std::max<ssize_t>(got, 0)));
  return text;
}

pid_t start(std::vector<std::string>& command, const std::string& input, int messages) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& each : command) words.push_back(each.data());
  words.push_back(nullptr);
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, input.c_str(), O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&streams, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawn_file_actions_adddup2(&streams, messages, STDERR_FILENO);
  posix_spawn_file_actions_addclose(&streams, messages);
  sigset_t none;
  sigemptyset(&none);
  // Every command of ours ignores these.
  sigset_t restored = none;
  for (const int number : {SIGPIPE, SIGXFSZ}) sigaddset(&restored, number);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, words.front(), &streams, &attributes, words.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0) throw std::system_error(error, std::generic_category(), command.front());
  return child;
}

} // namespace

launcher::launcher() {
  sigemptyset(&awaited_);
  (void)std::signal(SIGCHLD, SIG_DFL);
  for (const int number : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT})
    if (struct sigaction now{}; sigaction(number, nullptr, &now) == 0 && now.sa_handler != SIG_IGN)
      sigaddset(&awaited_, number);
}

ending launcher::run(std::vector<std::string> command, const std::string& input,
                     std::optional<seconds> limit) {
  using clock = std::chrono::steady_clock;
  // The time that a command gets to tidy up before it is killed.
  constexpr seconds grace{2};
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (file == nullptr) throw std::system_error(errno, std::generic_category(), "a temporary file");
  const int messages = fileno(file.get());
  sigset_t before;
  sigprocmask(SIG_BLOCK, &awaited_, &before);
  const auto started = clock::now();
  const pid_t child = start(command, input, messages);
  ending end;
  int interruption = 0;
  bool was_asked_to_end = false;
  while (waitpid(child, &end.status, WNOHANG) == 0) {
    const seconds left =
        limit ? std::max<seconds>(*limit - (clock::now() - started), {}) : seconds(3600);
    const auto whole = std::chrono::floor<std::chrono::seconds>(left);
    const timespec timeout{whole.count(),
                           std::chrono::floor<std::chrono::nanoseconds>(left - whole).count()};
    const int number = sigtimedwait(&awaited_, nullptr, &timeout);
    if (number == SIGCHLD || (number < 0 && (errno != EAGAIN || !limit))) continue;
    if (number > 0) interruption = number;
    const int request = number > 0 ? number : SIGTERM;
    kill(-child, was_asked_to_end ? SIGKILL : request);
    was_asked_to_end = true;
    limit = clock::now() - started + grace;
  }
  if (was_asked_to_end) kill(-child, SIGKILL);
  sigprocmask(SIG_SETMASK, &before, nullptr);
  if (interruption != 0) {
    show_progress("");
    (void)std::raise(interruption);
  }
  end.was_too_slow = was_asked_to_end;
  end.took = clock::now() - started;
  end.messages = end_of(messages);
  return end;
}

} // namespace tscope::tools
