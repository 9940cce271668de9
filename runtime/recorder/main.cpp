// tscope-recorder: writes the log of the process that started it. See recorder_start.hpp.
#include "recorder/engine_samples.hpp"
#include "recorder/flight_recorder.hpp"
#include "recorder/host_watch.hpp"
#include "recorder/kernel_feed.hpp"
#include "recorder/observer.hpp"
#include "recorder/sample_feed.hpp"
#include "recorder/site_resolver.hpp"
#include "recorder/supervisor_link.hpp"
#include "support/warn.hpp"
#include "trace/session/arena.hpp"
#include "trace/session/passes.hpp"

#include <deque>
#include <filesystem>
#include <functional>

#include <fcntl.h>

namespace tscope::recorder {
namespace {

using namespace trace;

/// What the recorder adds to the engines' events.
struct own_events final : definition_source {
  site_resolver sites{header_of_arena().definitions, tracer.process};
  sample_feed samples;
  std::deque<std::string> taken;

  std::string_view take_new() override {
    std::string fresh = sites.take_new() + samples.take_new();
    return fresh.empty() ? std::string_view() : taken.emplace_back(std::move(fresh));
  }

  void forget_taken() override { taken.clear(); }
};

/// A pipe of the host's must end when the host closes it.
void drop_inherited_descriptors(int arena, int log) {
  std::vector<int> inherited;
  std::error_code unknown;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unknown))
    inherited.push_back(std::stoi(entry.path().filename()));
  for (const int each : inherited)
    if (each != arena && each != log && (each != STDERR_FILENO || is_recorded())) close(each);
  // No file of ours may get the number that warnings go to.
  while (fcntl(STDERR_FILENO, F_GETFD) < 0 && open("/dev/null", O_RDWR) >= 0) {
  }
}

void require(bool is_done, const char* otherwise) {
  if (!is_done) throw std::system_error(errno, std::generic_category(), otherwise);
}

/// From now on the host can tell if we die.
void show_life() {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&tracer.flusher.recorder_life, &attributes);
  pthread_mutex_lock(&tracer.flusher.recorder_life);
  tracer.flusher.has_recorder = true;
}

/// libomp keeps a file for each process, which only an orderly exit removes.
void remove_file_of_libomp() {
  const std::string name =
      "/__KMP_REGISTERED_LIB_" + std::to_string(tracer.process) + "_" + std::to_string(getuid());
  for (const char* folder : {"/dev/shm", "/tmp"}) unlink((folder + name).c_str());
}

/// False if the host has given up on us, and writes the log itself.
bool take_the_file() {
  auto expected = static_cast<std::uint32_t>(recorder_state::starting);
  return header_of_arena().state.compare_exchange_strong(
      expected, static_cast<std::uint32_t>(recorder_state::opening));
}

void tell_host(recorder_state state) {
  header_of_arena().state = static_cast<std::uint32_t>(state);
  shared_futex_wake_all(&header_of_arena().state);
}

/// The host goes on untraced.
void end_for_duration() {
  for (phase before : {phase::recording, phase::paused}) {
    if (!tracer.phase.compare_exchange_strong(before, phase::closing)) continue;
    tracer.flusher.closed_while_paused = before == phase::paused;
    tracer.flusher.closing_reason << "its duration";
  }
}

/// Gives the time at which the log ends.
std::uint64_t serve(const host_watch& host, sample_feed& samples, kernel_feed& kernel,
                    const supervisor_link& supervisor, std::optional<flight_recorder>& rings,
                    const std::function<void(std::uint64_t)>& before_closing) {
  // The phase is the host's to set, once it has heard from us.
  const std::uint32_t closings = tracer.flusher.closings;
  for (pacing pace; tracer.flusher.closings == closings; pace.await_next_round()) {
    pace.begin_round();
    if (has_passed(tracer.wanted.ends_at)) end_for_duration();
    const bool is_over = tracer.phase == phase::closing || host.gone_at();
    require(find_channels(), "cannot map a thread's buffer");
    if (is_over) break;
    if (tracer.is_open()) rings ? rings->serve_requests() : write_pass();
  }
  tracer.flusher.thread = 0;
  const std::uint64_t end = host.gone_at().value_or(tracer.now());
  if (tracer.flusher.closings != closings) return end;
  if (host.gone_at() && tracer.flusher.closing_reason.view().empty()) {
    const auto [ending, children_cpu] =
        supervisor.await_ending().value_or(supervisor_link::ending{"a signal, _exit or exec"});
    kernel.note_children_cpu(children_cpu);
    tracer.flusher.closing_reason << ending;
    if (ending.starts_with("SIG") || ending == "exit" || kill(tracer.process, 0) != 0)
      remove_file_of_libomp();
  }
  if (host.gone_at()) kernel.note_host_gone();
  samples.finish(end);
  before_closing(end);
  rings ? rings->close(end) : close_log(end);
  return end;
}

int record_host(int inherited) {
  const int arena = reopen_arena(inherited);
  require(arena >= 0, "cannot open the shared buffers through /proc");
  require(join_arena(arena), "cannot map the shared buffers");
  log_file& file = header_of_arena().claimed;
  file.take_over();
  drop_inherited_descriptors(arena, file.descriptor().value_or(-1));
  require(chdir("/") == 0, "cannot leave the program's folder");

  if (!take_the_file()) return 1;
  tracer.calibrate();
  show_life();

  static host_watch host;
  host.start(arena);
  static own_events events;
  require(find_channels(), "cannot map a thread's buffer");
  static std::optional<flight_recorder> rings;
  static kernel_feed kernel;
  if (tracer.is_ring) rings.emplace(file, events, kernel);
  if (!rings && !begin_log(file, events, kernel)) {
    tell_host(recorder_state::failed);
    return 1;
  }
  const supervisor_link supervisor(file.path());
  // The thread that forked is an engine already.
  const std::uint64_t attachments = tracer.attachments - tracer.attached_threads;
  if (tracer.wanted.sample_hz != 0) events.samples.start(std::make_unique<engine_samples>(kernel));
  tell_host(recorder_state::serving);

  bool has_told = false;
  const auto tell_of_close = [&](std::uint64_t end) {
    // The start of the session counts as one.
    const std::uint64_t threads =
        std::max(tracer.attachments - attachments, std::uint64_t{1}) - 1 + kernel.unseen().count();
    if (!std::exchange(has_told, true)) supervisor.tell_of_close(threads, end, 1);
  };
  tell_of_close(serve(host, events.samples, kernel, supervisor, rings, [&](std::uint64_t end) {
    // The first process of a namespace ends once its log is closed, and takes us with it.
    if (tracer.process == 1) tell_of_close(end);
  }));
  // Freeing the debug information would only keep ts-record waiting.
  _exit(0);
}

} // namespace
} // namespace tscope::recorder

int main(int argc, char** argv) try {
  if (const std::string_view mode = argc >= 4 ? argv[1] : ""; mode.starts_with("--observe"))
    return tscope::recorder::observe({argv + 2, argv + argc}, mode == "--observe-tree");
  const std::string_view argument = argc == 2 ? argv[1] : "";
  int arena = -1;
  std::from_chars(argument.begin(), argument.end(), arena);
  if (arena < 0) throw std::invalid_argument("it is started by traced programs, and not by hand");
  return tscope::recorder::record_host(arena);
} catch (const std::bad_alloc&) {
  tscope::warn("the recorder has failed: out of memory");
  return 1;
} catch (const std::exception& error) {
  tscope::warn("the recorder has failed: ", error.what());
  return 1;
}
