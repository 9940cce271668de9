#include "common/command.hpp"
#include "common/sweep_folder.hpp"
#include "text/typed_values.hpp"
#include "ts-view/server.hpp"
#include "ts-view/sweep_logs.hpp"
#include "viewer/sweep_page.hpp"

#include <csignal>
#include <cstdio>
#include <thread>

#include <fcntl.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

using namespace tscope::tools;

struct request {
  std::string path;
  std::uint16_t port = 0;
  bool keeps_browser_closed = false;
};

followed_log* log_to_stop = nullptr;
sem_t stop_asked;

/// The browser has a process group of its own, so that our Ctrl-C does not end it.
void open_browser(std::string address) {
  std::string opener = "xdg-open";
  const std::array<char*, 3> arguments{opener.data(), address.data(), nullptr};
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_addopen(&streams, stream, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_addclosefrom_np(&streams, STDERR_FILENO + 1);
  posix_spawnattr_t group;
  posix_spawnattr_init(&group);
  posix_spawnattr_setflags(&group, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], &streams, &group, arguments.data(), environ);
  posix_spawnattr_destroy(&group);
  posix_spawn_file_actions_destroy(&streams);
  if (status == 0) waitpid(child, &status, 0);
  if (status != 0) tell("xdg-open could not start a browser; open that address in one");
}

void announce(const server& serving, const request& asked) {
  sem_init(&stop_asked, 0, 0);
  // A second one ends a read that hangs.
  struct sigaction stopping{};
  stopping.sa_handler = [](int) {
    if (log_to_stop != nullptr) log_to_stop->stop();
    sem_post(&stop_asked);
  };
  stopping.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaction(number, &stopping, nullptr);

  std::puts(serving.address().c_str());
  (void)std::fflush(stdout);
  if (isatty(STDERR_FILENO) != 0) tell("serving until Ctrl-C");
  if (!asked.keeps_browser_closed) std::thread(open_browser, serving.address()).detach();
}

exit_status view_log(const request& asked) {
  static followed_log log(asked.path);
  const server serving(
      {"", [](const std::string& folder) { return folder.empty() ? &log : nullptr; }}, asked.port);
  log_to_stop = &log;
  announce(serving, asked);
  log.run();
  return exit_status::fine;
}

exit_status view_sweep(const request& asked) {
  sweep_logs logs(asked.path);
  const server serving(
      {tscope::viewer::sweep_page(sweep_of(read_runs(asked.path), std::nullopt), {}),
       [&](const std::string& folder) { return logs.open(folder); }},
      asked.port);
  announce(serving, asked);
  while (sem_wait(&stop_asked) != 0) {
  }
  return exit_status::fine;
}

} // namespace

int main(int argc, char** argv) {
  request asked;
  command line("ts-view", "Shows a run of any size in the browser, down to the single event.",
               {"ts-view program.eventlog", "ts-view --no-open --port 8123 huge.eventlog",
                "ts-view program.sweep"});
  line.add_argument("LOG", asked.path, "The log, - for standard input, or the folder of a sweep");
  line.add_flag("--no-open", asked.keeps_browser_closed,
                "Only print the address, and start no browser");
  line.add_option("--port", "N", "Listen on this port of 127.0.0.1, and not on any that is free",
                  [&](const std::string& text) {
                    const std::optional<std::uint64_t> port = tscope::eventlog::parse_number(text);
                    if (!port || *port > 0xffff)
                      throw std::invalid_argument("expected a port from 1 to 65535, or 0 for any");
                    asked.port = static_cast<std::uint16_t>(*port);
                  });
  return line.run(argc, argv,
                  [&] { return is_sweep(asked.path) ? view_sweep(asked) : view_log(asked); });
}
