#include "flusher.hpp"

#include "board.hpp"
#include "host_guard.hpp"
#include "passes.hpp"
#include "recorder_start.hpp"
#include "service_thread.hpp"
#include "session.hpp"
#include "supervisor.hpp"
#include "warn.hpp"

#include <utility>

namespace tscope::trace {
namespace {

constinit flusher_state& flusher = board.flusher;

/// Keeps the pattern and the path for a forked child.
constinit log_file own_file;

struct names_of_process final : definition_source {
  std::size_t given = 0;

  std::string_view take_new() override {
    const std::string_view all = names.definitions();
    return all.substr(std::exchange(given, all.size()));
  }
};

constinit names_of_process own_definitions;

void tell_of_own_log() {
  // Static, since the first event may come on a small stack.
  static constinit fixed_text<PATH_MAX + 32> message;
  message.clear();
  tell_supervisor((message << own_log_message << getpid() << ' ' << own_file.path()).view());
}

bool has_work_since(std::uint64_t attachments) {
  return board.phase == phase::closing ||
         (board.is_open() &&
          (flusher.flushes_wanted != flusher.flushes_done || board.attachments != attachments));
}

/// Returns when the log is closed, or has all that engines wrote and none is left.
/// `attachments` is then the count that it has seen to.
void serve(pacing& pace, std::uint64_t& attachments) {
  while (board.is_open()) {
    const bool is_tick = pace.begin_round();
    // Asked before the pass, so that the pass has all that the last engine wrote.
    attachments = board.attachments;
    const bool is_last = is_tick && !board.has_live_engine();
    write_pass();
    if (is_last) return;
    pace.await_next_round();
  }
  if (board.phase == phase::closing) close_log(board.now());
}

void* run_flusher(void* /*argument*/) {
  pthread_setname_np(pthread_self(), "tscope-flusher");
  for (bool has_role = true; has_role;) {
    std::uint64_t attachments = 0;
    pacing pace;
    serve(pace, attachments);
    flusher.thread = 0;
    flusher.role = false;
    has_role = has_work_since(attachments) && !flusher.role.exchange(true);
  }
  return nullptr;
}

} // namespace

bool open_log(const char* path) {
  if (flusher.has_recorder.exchange(false)) flusher.role = false;
  flusher.has_failed = false;
  if (!own_file.open(path)) return false;
  if (start_recorder(own_file)) {
    flusher.role = true;
    own_file.let_go();
    return true;
  }
  flusher.has_recorder = false;
  own_definitions.given = 0;
  const bool has_begun = begin_log(own_file, own_definitions);
  own_file.forget_descriptor();
  if (has_begun && path == nullptr && is_recorded()) tell_of_own_log();
  return has_begun;
}

void ensure_flusher() {
  if (flusher.role) return;
  const signal_block no_handler_waits_for_this_thread;
  if (flusher.role.exchange(true)) return;
  if (const auto thread = start_service_thread(run_flusher, nullptr, cpus_for_service_threads())) {
    pthread_detach(*thread);
    return;
  }
  warn("cannot start the thread that writes the log: ", describe_error(errno),
       "; tracing has stopped");
  flusher.role = false;
  stop_session("no thread to write it");
}

void ring_flusher() {
  ++flusher.bell;
  if (flusher.asleep && flusher.asleep.exchange(false)) shared_futex_wake_all(&flusher.bell);
}

void lend_cpu_to_flusher() {
  const pid_t thread = flusher.thread;
  const int cpu = sched_getcpu();
  if (thread == 0 || cpu < 0 || board.attached_threads < flusher.cpu_count) return;
  sched_setaffinity(thread, cpu_mask::native_size,
                    cpu_mask::only(static_cast<unsigned>(cpu)).native());
  flusher.is_on_lent_cpu = true;
}

void flush_and_wait() {
  if (!board.is_open()) return;
  const host_guard guard;
  const std::uint32_t wanted = ++flusher.flushes_wanted;
  ensure_flusher();
  ring_flusher();
  for (patience waiting; board.is_open() && !waiting.is_over();) {
    const std::uint32_t done = flusher.flushes_done;
    if (static_cast<std::int32_t>(done - wanted) >= 0) return;
    shared_futex_wait_for(flusher.flushes_done, done, patience::step);
  }
}

void request_close(std::string_view reason) {
  flusher.closing_reason = {};
  flusher.closing_reason << reason;
  for (phase before = board.phase; before == phase::recording || before == phase::paused;) {
    flusher.closed_while_paused = before == phase::paused;
    if (board.phase.compare_exchange_strong(before, phase::closing)) break;
  }
  announce();
  ring_flusher();
}

void wait_until_closed() {
  const std::uint32_t log = board.log;
  for (patience waiting;;) {
    const std::uint32_t closings = flusher.closings;
    const phase current = board.phase;
    if (board.log != log || current == phase::unstarted || current == phase::closed) return;
    if (current == phase::closing) {
      const write_signal_guard no_signals;
      if (!flusher.role.exchange(true)) {
        if (board.phase == phase::closing) close_log(board.now());
        flusher.role = false;
        // Another thread may have opened the next log already, and found the role taken.
        if (board.is_open()) ensure_flusher();
        return;
      }
    }
    if (waiting.is_over()) return;
    shared_futex_wait_for(flusher.closings, closings, patience::step);
  }
}

void reset_flusher_in_child() {
  disown_log();
  own_file.let_go();
  flusher.role = flusher.asleep = flusher.has_recorder = false;
  flusher.thread = 0;
  flusher.flushes_done = flusher.flushes_wanted.load();
}

} // namespace tscope::trace
