#include "flusher.hpp"

#include "host_guard.hpp"
#include "log_writer.hpp"
#include "service_thread.hpp"
#include "session.hpp"
#include "warn.hpp"

namespace tscope::trace {
namespace {

constexpr std::chrono::milliseconds pass_interval{50};
constexpr std::uint64_t pass_interval_ns = std::chrono::nanoseconds(pass_interval).count();

/// All seq_cst.
struct flusher_state {
  std::atomic<bool> role{false};
  futex_word bell{0};
  std::atomic<bool> asleep{false};
  futex_word flushes_wanted{0};
  futex_word flushes_done{0};
  /// Counts the logs closed, for those who wait for that.
  futex_word closings{0};
  /// The flusher thread's id and how many CPUs it has, while it serves.
  std::atomic<pid_t> thread{0};
  std::atomic<unsigned> cpu_count{0};
  std::atomic<bool> is_on_lent_cpu{false};
};

constinit flusher_state flusher;
constinit log_writer the_writer;
/// Set before the phase becomes `closing`.
constinit fixed_text<200> closing_reason;
constinit bool closed_while_paused = false;

void mark_closed() {
  the_writer.close();
  board.phase = phase::closed;
  board.announce();
  ++flusher.closings;
  futex_wake_all(&flusher.closings);
  futex_wake_all(&flusher.flushes_done);
}

void close_log() {
  // Only once no engine can go on is the last pass a consistent cut.
  board.announce();
  the_writer.write_last_pass(closing_reason.view(), closed_while_paused);
  mark_closed();
}

void pass() {
  const std::uint32_t wanted = flusher.flushes_wanted;
  if (!the_writer.write_pass()) mark_closed();
  if (flusher.flushes_done.exchange(wanted) != wanted) futex_wake_all(&flusher.flushes_done);
}

bool has_work_since(std::uint64_t attachments) {
  return board.phase == phase::closing ||
         (board.is_open() &&
          (flusher.flushes_wanted != flusher.flushes_done || board.attachments != attachments));
}

/// Returns when the log is closed, or has all that engines wrote and none is left.
/// `attachments` is then the count that it has seen to.
void serve(const cpu_mask& cpus, std::uint64_t& attachments) {
  std::uint64_t last_tick = clock::system_nanoseconds(CLOCK_MONOTONIC_COARSE);
  while (board.is_open()) {
    const std::uint32_t rung = flusher.bell;
    const std::uint64_t now = clock::system_nanoseconds(CLOCK_MONOTONIC_COARSE);
    const bool is_tick = now - last_tick >= pass_interval_ns / 2;
    if (is_tick) {
      last_tick = now;
      board.time.refine();
    }
    // Asked before the pass, so that the pass has all that the last engine wrote.
    attachments = board.attachments;
    const bool is_last = is_tick && !board.has_live_engine();
    if (flusher.is_on_lent_cpu.exchange(false)) cpus.apply_to_this_thread();
    pass();
    if (is_last) return;

    flusher.asleep = true;
    if (board.is_open()) futex_wait_for(flusher.bell, rung, pass_interval);
    flusher.asleep = false;
  }
  if (board.phase == phase::closing) close_log();
}

void* run_flusher(void* /*argument*/) {
  pthread_setname_np(pthread_self(), "tscope-flusher");
  const cpu_mask cpus = cpu_mask::of_this_thread();
  for (bool has_role = true; has_role;) {
    std::uint64_t attachments = 0;
    flusher.cpu_count = cpus.count();
    flusher.thread = gettid();
    serve(cpus, attachments);
    flusher.thread = 0;
    flusher.role = false;
    has_role = has_work_since(attachments) && !flusher.role.exchange(true);
  }
  return nullptr;
}

} // namespace

bool open_log(const char* path) {
  return the_writer.open(path);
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
  if (flusher.asleep && flusher.asleep.exchange(false)) futex_wake_all(&flusher.bell);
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
    futex_wait_for(flusher.flushes_done, done, patience::step);
  }
}

void request_close(std::string_view reason) {
  closing_reason = {};
  closing_reason << reason;
  for (phase before = board.phase; before == phase::recording || before == phase::paused;) {
    closed_while_paused = before == phase::paused;
    if (board.phase.compare_exchange_strong(before, phase::closing)) break;
  }
  board.announce();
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
        if (board.phase == phase::closing) close_log();
        flusher.role = false;
        // Another thread may have opened the next log already, and found the role taken.
        if (board.is_open()) ensure_flusher();
        return;
      }
    }
    if (waiting.is_over()) return;
    futex_wait_for(flusher.closings, closings, patience::step);
  }
}

void reset_flusher_in_child() {
  the_writer.disown();
  flusher.role = flusher.asleep = false;
  flusher.thread = 0;
  flusher.flushes_done = flusher.flushes_wanted.load();
}

} // namespace tscope::trace
