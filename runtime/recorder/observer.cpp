#include "recorder/observer.hpp"

#include "recorder/job_samples.hpp"
#include "recorder/supervisor_link.hpp"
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

/// Gives the reason for the end, or nothing if that is the end of the process.
std::optional<std::string> write_until_end(int process, int endings, observer::job_feed& job) {
  constexpr int drain_interval_ms = 20;
  std::vector<pollfd> awaited{{process, POLLIN, 0}, {endings, POLLIN, 0}};
  for (const int ring : job.descriptors()) awaited.push_back({ring, POLLIN, 0});
  while (tracer.is_open()) {
    poll(awaited.data(), awaited.size(), drain_interval_ms);
    if (awaited[0].revents != 0) return std::nullopt;
    if (awaited[1].revents != 0) return "a request to stop";
    if (has_passed(tracer.wanted.ends_at)) return "its duration";
    // The thread that a ring was made for has ended.
    std::erase_if(awaited, [](const pollfd& each) { return (each.revents & POLLHUP) != 0; });
    job.drain();
    if (!job.is_due()) continue;
    job.read_round();
    write_pass();
  }
  return "";
}

} // namespace

int observe(std::span<char*> arguments, bool is_tree) {
  const int endings = descriptor_for_endings();
  allow_many_descriptors();
  tracer.wanted = settings::from_environment();
  // The kernel's records have that clock's times.
  tracer.wanted.clock = clock::preference::monotonic;
  tracer.process = std::stoi(arguments[0]);
  tracer.log = 1;
  const auto process = static_cast<int>(syscall(SYS_pidfd_open, tracer.process, 0));
  if (process < 0)
    throw std::system_error(errno, std::generic_category(), "cannot follow the process");
  static log_file file;
  if (!file.open(arguments[1])) return 1;
  tracer.calibrate();

  static observer::job_feed job(is_tree);
  static sample_events events;
  if (auto samples = tracer.wanted.sample_hz != 0 ? job_samples::open(job) : nullptr)
    events.samples.start(std::move(samples));
  static std::string command;
  for (const char* each : arguments.subspan(2)) command.append(each).append(1, '\0');
  arguments_to_come = command;
  const supervisor_link supervisor(file.path());
  if (!command.empty()) let_program_start();
  if (begin_log(file, events, job)) tracer.phase = phase::recording;

  std::optional<std::string> reason = write_until_end(process, endings, job);
  // ts-record has then reaped it, and noted what it used.
  if (const auto ending = reason ? std::nullopt : supervisor.await_ending()) {
    reason = ending->how;
    job.note_children_cpu(ending->children_cpu);
  }
  const std::uint64_t end = job.finish();
  tracer.flusher.closing_reason << reason.value_or("the end of the process");
  if (tracer.is_open()) {
    tracer.phase = phase::closing;
    events.samples.finish(end);
    close_log(end);
  }
  supervisor.tell_of_close(job.rows().count(), end, job.history().processes());
  _exit(tracer.flusher.has_failed ? 1 : 0);
}

} // namespace tscope::recorder
