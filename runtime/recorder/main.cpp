// tscope-recorder: writes the log of one job. See request.hpp.
#include "recorder/flight/flight_recorder.hpp"
#include "recorder/output/growing_log.hpp"
#include "recorder/request.hpp"
#include "recorder/watcher.hpp"
#include "support/warn.hpp"
#include "trace/output/preamble.hpp"
#include "trace/shared/closing_events.hpp"

#include <fmt/format.h>

#include <malloc.h>
#include <sys/resource.h>

#include <filesystem>
#include <ranges>

namespace tscope::recorder {
namespace {

using namespace trace;
using mode = request::mode;

constexpr std::uint32_t usual_samples_per_second = 100;

/// A pipe of the job's must end when the job closes it.
void drop_inherited_descriptors(int log) {
  std::vector<int> inherited;
  std::error_code unknown;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unknown))
    inherited.push_back(std::stoi(entry.path().filename()));
  for (const int each : inherited)
    if (each != STDIN_FILENO && each != STDERR_FILENO && each != log) close(each);
  // No file of ours may get the number that warnings go to.
  while (fcntl(STDERR_FILENO, F_GETFD) < 0 && open("/dev/null", O_RDWR) >= 0) {
  }
}

void prepare_process() {
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  // Distributions set it for everyone, and libdw would tell that server what the user runs.
  unsetenv("DEBUGINFOD_URLS");
  // Otherwise each copy of a chunk would come in fresh pages.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  if (chdir("/") != 0)
    throw std::system_error(errno, std::generic_category(), "cannot leave the program's folder");
}

/// libomp keeps a file for each process, which only an orderly exit removes.
void remove_files_of_libomp(const facts& fresh) {
  static const std::string user = "_" + std::to_string(getuid());
  for (const fact& each : fresh)
    if (const auto* gone = std::get_if<waited>(&each.what); gone != nullptr && each.thread == 0)
      for (const char* folder : {"/dev/shm", "/tmp"})
        unlink(fmt::format("{}/__KMP_REGISTERED_LIB_{}{}", folder, gone->child, user).c_str());
}

void tell_starter(std::string_view message) {
  send(STDIN_FILENO, message.data(), message.size(), MSG_NOSIGNAL);
}

/// It lasts until the process ends.
class recording {
public:
  explicit recording(request asked) : asked_(std::move(asked)) {}

  /// False if the log cannot be written, which has been said.
  bool open_log() {
    if (asked_.is != mode::alone) return destination_.file.open(asked_.log.c_str());
    destination_.file.take_over(
        asked_.log, asked_.descriptor >= 0 ? std::optional(asked_.descriptor) : std::nullopt);
    return true;
  }

  [[noreturn]] void run() {
    drop_inherited_descriptors(destination_.file.descriptor().value_or(-1));
    prepare_process();
    start();
    const std::string reason = follow_job();
    destination_.is_end_near = true;
    reading last = sources_->read_last();
    await_names(names_);
    for (const std::string& each : names_.take_gaps()) sources_->note_gap(each, false);
    last.of_job += sources_->take_events();
    remove_files_of_libomp(last.of_threads);
    const log_outcome outcome = log_->close(std::move(last), reason);
    destination_.file.close();
    sources_->hooks.mark_all_closed();
    tell_outcome(outcome);
    // Freeing the debug information would only keep ts-record waiting.
    _exit(outcome.is_whole ? 0 : 1);
  }

private:
  void start() {
    const bool is_alone = asked_.is == mode::alone;
    watcher_.emplace();
    door_.emplace();
    const bool has_asked_for_samples = tracer.wanted.sample_hz != 0;
    if (!has_asked_for_samples && !is_alone && !tracer.wanted.refuses_samples)
      tracer.wanted.sample_hz = usual_samples_per_second;
    tracer.process = asked_.root;
    tracer.parent = parent_of_root();
    tracer.is_ring = tracer.wanted.overwrite_when_full;
    tracer.calibrate();
    const bool shows_all = !is_alone && (tracer.wanted.classes & TSCOPE_CLASS_SCHED) != 0;
    sources_.emplace(job_sources::scope{.root = asked_.root,
                                        .has_descendants = asked_.is == mode::started ||
                                                           asked_.is == mode::attached_tree,
                                        .adopter = asked_.is == mode::started ? getppid() : 0,
                                        .shows_all = shows_all,
                                        .may_signal = has_asked_for_samples},
                     *door_, names_, watcher_->poller());
    // The kernel can take 15 ms to start its records, and a program that we start has only waited.
    tracer.origin = tracer.time.now() + asked_.delay;
    tracer.phase_of_job = asked_.delay != 0 ? phase::paused : phase::recording;
    arguments_to_come = asked_.command;
    manner_ = {asked_.root, kernel::timer_tick(), shows_all, counts_sparks(tracer.wanted)};
    if (asked_.delay == 0 && !is_alone) begin_log();
    tell_starter(door_->address().as_text().view());
    if (std::array<char, 8> answer{};
        is_alone && recv(STDIN_FILENO, answer.data(), answer.size(), 0) <= 0)
      _exit(1);
    if (is_alone) begin_log();
    watcher_->start(sources_->kernel_records, destination_, asked_.root);
  }

  [[nodiscard]] pid_t parent_of_root() const {
    const auto status = kernel::folder_of(asked_.root) << "/status";
    return static_cast<pid_t>(
        kernel::number_in(kernel::value_in_file(status.c_str(), "PPid:").view()));
  }

  void begin_log() {
    if (tracer.is_ring)
      log_ = std::make_unique<flight_recorder>(manner_, destination_, *sources_, names_);
    else
      log_ = std::make_unique<growing_log>(manner_, destination_, sources_->hooks, names_);
    tracer.phase_of_job = phase::recording;
    is_writing_ = log_->add(sources_->read());
  }

  /// Gives the reason for the end.
  std::string follow_job() {
    constexpr std::chrono::milliseconds pass_interval{20};
    doorbell& own = *bell;
    for (;; own.asleep = false) {
      const std::uint32_t rings = own.rings;
      const watcher::news news = watcher_->take_news();
      if (log_ == nullptr && (tracer.time.now() >= tracer.origin || is_over(news))) {
        if (tracer.time.now() < tracer.origin) warn("the program has ended before the delay has");
        tracer.origin = std::min(tracer.time.now(), tracer.origin.load());
        begin_log();
      }
      if (log_ != nullptr)
        for (const fact& each : news.reaped) sources_->add(each);
      if (const std::optional<std::string> reason = is_over(news)) return *reason;
      tracer.time.refine();
      if (log_ != nullptr) {
        reading fresh = sources_->read();
        remove_files_of_libomp(fresh.of_threads);
        is_writing_ = log_->add(std::move(fresh));
      } else {
        sources_->pass_time();
      }
      if (is_over(news)) continue;
      own.asleep = true;
      shared_futex_wait_for(own.rings, rings, pass_interval);
    }
  }

  [[nodiscard]] std::optional<std::string> is_over(const watcher::news& news) const {
    if (!is_writing_) return "a failed write";
    if (asked_.duration != 0 && tracer.now() >= asked_.duration) return "its duration";
    const auto& joined = sources_->hooks.processes();
    if (const auto root = joined.find(asked_.root);
        root != joined.end() && root->second->state().phase == phase::closing) {
      const auto& reason = root->second->state().flusher.closing_reason;
      return std::string(reason.c_str(), strnlen(reason.c_str(), longest_closing_reason));
    }
    if (news.is_asked_to_stop) return news.ending.value_or("a request to stop");
    if (asked_.is == mode::alone)
      return door_->is_state_in_use() && sources_->has(asked_.root)
                 ? std::nullopt
                 : std::optional("a signal, _exit or exec");
    // With a duration, the log goes on for the descendants.
    if (asked_.duration != 0 && sources_->has_any_process()) return std::nullopt;
    if (news.ending) return news.ending;
    const bool will_be_told = asked_.is == mode::started && !news.has_hung_up;
    return will_be_told || sources_->has(asked_.root) ? std::nullopt
                                                      : std::optional("the end of the process");
  }

  /// "closed WHOLE NANOSECONDS THREADS PROCESSES SAMPLES", and a line for each process that
  /// outlives the program.
  void tell_outcome(const log_outcome& outcome) const {
    constexpr std::size_t most_named = 4;
    std::string message =
        fmt::format("closed {:d} {} {} {} {:d} {}", outcome.is_whole, outcome.duration,
                    outcome.threads, outcome.processes, sources_->has_samples(),
                    outcome.survivors.contains(asked_.root) ? 0 : outcome.survivors.size());
    for (const auto& [id, command] : outcome.survivors | std::views::take(most_named))
      message += fmt::format("\n{} (pid {})", command, id);
    tell_starter(message);
  }

  request asked_;
  log_destination destination_;
  namer names_;
  std::optional<watcher> watcher_;
  std::optional<entrance> door_;
  std::optional<job_sources> sources_;
  job_threads::manner manner_;
  std::unique_ptr<job_log> log_;
  bool is_writing_ = true;
};

} // namespace
} // namespace tscope::recorder

int main(int argc, char** argv) try {
  // Under another ts-record, warnings still go to our own.
  unsetenv(tscope::recorder_variable);
  const tscope::recorder::request asked({argv + 1, argv + argc});
  // A program that starts its own recorder has said what is wrong with its variables.
  const int standard_error =
      asked.is == tscope::recorder::request::mode::alone ? dup(STDERR_FILENO) : -1;
  if (standard_error >= 0) close(STDERR_FILENO);
  tscope::trace::tracer.wanted = tscope::trace::settings::from_environment();
  if (standard_error >= 0) dup2(standard_error, STDERR_FILENO);
  static tscope::recorder::recording job(asked);
  if (!job.open_log()) return 1;
  job.run();
} catch (const std::bad_alloc&) {
  tscope::warn("the recorder has failed: out of memory");
  _exit(1);
} catch (const std::exception& error) {
  tscope::warn("the recorder has failed: ", error.what());
  _exit(1);
}
