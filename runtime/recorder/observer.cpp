#include "recorder/observer.hpp"

#include "recorder/kernel_feed.hpp"
#include "recorder/sample_feed.hpp"
#include "support/warn.hpp"
#include "trace/output/preamble.hpp"
#include "trace/session/passes.hpp"

#include <csignal>
#include <cstdio>

#include <poll.h>
#include <sys/resource.h>
#include <sys/signalfd.h>

namespace tscope::recorder {
namespace {

using namespace trace;

struct sample_events final : definition_source {
  sample_feed samples;
  std::deque<std::string> taken;

  std::string_view take_new() override {
    std::string fresh = samples.take_new();
    return fresh.empty() ? std::string_view() : taken.emplace_back(std::move(fresh));
  }

  void forget_taken() override { taken.clear(); }
};

/// Before there are other threads, which would take them.
int descriptor_for_endings() {
  sigset_t endings;
  sigemptyset(&endings);
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&endings, number);
  sigprocmask(SIG_SETMASK, &endings, nullptr);
  return signalfd(-1, &endings, SFD_CLOEXEC);
}

/// Each thread needs an event for each CPU.
void allow_many_descriptors() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
}

void let_program_start() {
  if (std::freopen("/dev/null", "w", stdout) == nullptr) _exit(1);
  for (char unused = 0; read(STDIN_FILENO, &unused, 1) > 0;) {
  }
}

/// Gives the reason for the end.
const char* write_until_end(int process, int endings, kernel_feed& kernel) {
  constexpr int pass_ms = 20;
  std::array<pollfd, 2> awaited{{{process, POLLIN, 0}, {endings, POLLIN, 0}}};
  while (tracer.is_open()) {
    write_pass();
    if (has_passed(tracer.wanted.ends_at)) return "its duration";
    tracer.time.refine();
    if (poll(awaited.data(), awaited.size(), pass_ms) <= 0) continue;
    if (awaited[0].revents == 0) return "a request to stop";
    kernel.note_host_gone();
    return "the end of the process";
  }
  return "";
}

} // namespace

int observe(std::span<char*> arguments) {
  const int endings = descriptor_for_endings();
  allow_many_descriptors();
  tracer.wanted = settings::from_environment();
  tracer.process = std::stoi(arguments[0]);
  tracer.log = 1;
  const auto process = static_cast<int>(syscall(SYS_pidfd_open, tracer.process, 0));
  if (process < 0)
    throw std::system_error(errno, std::generic_category(), "cannot follow the process");
  static log_file file;
  if (!file.open(arguments[1])) return 1;
  tracer.calibrate();

  static kernel_feed kernel(kernel_feed::host::observed);
  static sample_events events;
  if (tracer.wanted.sample_hz != 0) events.samples.start_from_kernel(kernel);
  static std::string command;
  for (const char* each : arguments.subspan(2)) command.append(each).append(1, '\0');
  arguments_to_come = command;
  if (!command.empty()) let_program_start();
  if (!begin_log(file, events, kernel)) return 1;
  tracer.phase = phase::recording;
  const int supervisor = connect_to_supervisor();
  send_to_supervisor(supervisor, log_opened_message,
                     std::to_string(tracer.process) + " " + std::string(file.path()));

  tracer.flusher.closing_reason << write_until_end(process, endings, kernel);
  const std::uint64_t end = tracer.now();
  if (tracer.is_open()) {
    tracer.phase = phase::closing;
    events.samples.finish(end);
    close_log(end);
  }
  send_to_supervisor(supervisor, log_closed_message,
                     std::to_string(kernel.unseen().count()) + " " + std::to_string(end) +
                         (tracer.flusher.has_failed ? " 1" : " 0"));
  _exit(tracer.flusher.has_failed ? 1 : 0);
}

} // namespace tscope::recorder
