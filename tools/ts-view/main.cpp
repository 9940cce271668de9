#include "common/command.hpp"
#include "common/sweep_folder.hpp"
#include "text/typed_values.hpp"
#include "ts-view/browser_opener.hpp"
#include "ts-view/server.hpp"
#include "ts-view/sweep_logs.hpp"
#include "viewer/request.hpp"
#include "viewer/sweep_page.hpp"

#include <csignal>
#include <cstdio>

#include <semaphore.h>
#include <unistd.h>

namespace {

using namespace tscope::tools;

struct request : tscope::viewer::page_request {
  std::uint16_t port = 0;
  bool keeps_browser_closed = false;
};

followed_log* log_to_stop = nullptr;
sem_t stop_asked;

/// The result must last for as long as the server.
std::optional<browser_opener> announce(const server& serving, const request& asked) {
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
  if (asked.keeps_browser_closed) return std::nullopt;
  return std::make_optional<browser_opener>(serving.address());
}

exit_status view_log(const request& asked) {
  static followed_log log(asked.path());
  const server serving({"",
                        [](const std::string& folder) { return folder.empty() ? &log : nullptr; },
                        {asked.source_folders, true},
                        asked.changes()},
                       asked.port);
  log_to_stop = &log;
  const auto opener = announce(serving, asked);
  log.run();
  return exit_status::fine;
}

exit_status view_sweep(const request& asked) {
  sweep_logs logs(asked.path());
  const server serving(
      {tscope::viewer::sweep_page(sweep_of(read_runs(asked.path()), std::nullopt), {}),
       [&](const std::string& folder) { return logs.open(folder); },
       {asked.source_folders, true}},
      asked.port);
  const auto opener = announce(serving, asked);
  while (sem_wait(&stop_asked) != 0) {
  }
  return exit_status::fine;
}

} // namespace

int main(int argc, char** argv) {
  request asked;
  command line("ts-view", "Shows a run of any size in the browser, down to the single event.",
               {"ts-view program.eventlog", "ts-view --no-open --port 8123 huge.eventlog",
                "ts-view before.eventlog after.eventlog", "ts-view program.sweep"});
  asked.add_to(line, "Also show the source files under this folder, and not only the working one");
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
                  [&] { return asked.is_of_sweep() ? view_sweep(asked) : view_log(asked); });
}
