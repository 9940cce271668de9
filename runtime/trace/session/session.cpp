#include "trace/session/session.hpp"

#include "support/host_guard.hpp"
#include "trace/session/arena.hpp"
#include "trace/session/endings.hpp"
#include "trace/session/flusher.hpp"
#include "trace/session/recorder_start.hpp"
#include "trace/shared/names.hpp"

#include <mutex>

namespace tscope::trace {
namespace {

/// Orders starts, pauses and resumes. Stopping takes no lock, since signal handlers do it.
constinit futex_lock changing;
constinit bool has_settings = false;
constinit std::atomic<bool> process_ends{false};
constinit std::atomic<bool> someone_stops{false};
/// A child has its parent's session until the fork handler has run, and for good after a raw clone.
constinit std::atomic<pid_t> owning_process{0};
constinit bool was_forked_in_pause = false;
/// The parent goes on changing a state that it shares, while the child copies it.
[[gnu::tls_model("initial-exec")]] constinit thread_local phase phase_at_fork = phase::unstarted;
/// As `has_left`, but never shared with a child.
constinit bool has_left_recorder = false;
constinit bool has_been_asked_to_start = false;

/// Tags are far from the values that an uninitialised handle tends to hold.
constexpr std::uint32_t first_log_tag = 0x5ca1e001;

void reset_shared_state() {
  if (!std::exchange(has_settings, true)) tracer.wanted = settings::from_environment();
  // Before the tag changes, which is when engines look at it.
  tracer.is_ring = false;
  tracer.log = std::max(tracer.log + 1, first_log_tag);
  tracer.process = getpid();
  tracer.parent = getppid();
  tracer.grain = tracer.wanted.grain;
  tracer.detail_off = false;
  tracer.admitted_by = 0;
  tracer.flusher.closing_reason = {};
  for (auto* time : {&tracer.paused_at, &tracer.resumed_at, &tracer.latest_thread_end,
                     &tracer.latest_gc_begin, &tracer.latest_gc_summary})
    *time = 0;
}

/// Holds the lock with signals off, lest a handler's event want it.
struct session_lock {
  host_guard guard;
  signal_block blocked;
  std::lock_guard<futex_lock> lock{changing};
};

} // namespace

bool start_session(const char* path, start_reason reason) {
  const session_lock starting;
  const phase before = tracer.phase;
  const bool is_first_request = reason == start_reason::asked && !has_been_asked_to_start;
  if (is_first_request) has_been_asked_to_start = true;
  // To a program under ts-record, the log that began with it stands for the one that it asks for.
  if (is_first_request && tracer.is_open() && is_recorded()) return true;
  if (before != phase::unstarted && (before != phase::closed || reason == start_reason::first_use))
    return false;
  const bool is_of_job = is_recorded() && before == phase::unstarted;
  if (!process_ends) reset_shared_state();
  const bool is_open = !process_ends && (is_of_job ? join_job() : open_log(path));
  if (is_open && is_of_job) leave_writing_to_recorder();
  someone_stops = false;
  owning_process = getpid();
  const bool stays_paused = was_forked_in_pause && reason == start_reason::first_use;
  was_forked_in_pause = false;
  const bool awaits_job = is_of_job && tracer.phase_of_job == phase::paused;
  const phase opening = stays_paused || awaits_job ? phase::paused : phase::recording;
  tracer.phase = is_open ? opening : phase::closed;
  tracer.awaits_job = awaits_job && !stays_paused;
  announce();
  if (!is_open || is_of_job) return is_open;
  if (tracer.wanted.handle_signals) handle_fatal_signals();
  wake_flusher();
  // A flusher on its way out must see this log as new work.
  ++tracer.attachments;
  ensure_flusher();
  return true;
}

bool stop_session(std::string_view reason) {
  if (owning_process != getpid()) return false;
  const host_guard guard;
  bool is_first = false;
  if (tracer.is_open()) {
    const signal_block no_handler_waits_for_this_thread;
    is_first = !someone_stops.exchange(true);
    if (is_first) request_close(reason);
  }
  wait_until_closed();
  return is_first;
}

void end_process(std::string_view reason) {
  process_ends = true;
  // The recorder of a job misses nothing, however the process ends.
  if (is_recorded() && tracer.flusher.has_recorder) return;
  if (owning_process == 0 || owning_process == getpid()) {
    // Another thread may be half way through starting the log.
    const session_lock let_it_finish;
  }
  stop_session(reason);
}

void leave_recorder() {
  if (!is_recorded() || !tracer.flusher.has_recorder) return;
  process_ends = tracer.has_left = has_left_recorder = true;
  tracer.paused_at = tracer.now();
  tracer.phase = phase::closed;
  announce();
}

bool pause_session(bool paused) {
  if (paused && tracer.phase == phase::unstarted) start_session(nullptr, start_reason::first_use);
  const session_lock pausing;
  if (!paused) was_forked_in_pause = false;
  phase expected = paused ? phase::recording : phase::paused;
  if (tracer.phase != expected) return false;
  (paused ? tracer.paused_at : tracer.resumed_at) = tracer.now();
  const bool changed =
      tracer.phase.compare_exchange_strong(expected, paused ? phase::paused : phase::recording);
  if (changed && paused) ++tracer.pauses;
  announce();
  return changed;
}

void note_session_before_fork() {
  phase_at_fork = tracer.phase;
}

void reset_session_in_child(void (*reset_engines)()) {
  if (has_left_recorder) return;
  const errno_guard keep_errno;
  const phase before = is_state_shared() ? phase_at_fork : tracer.phase.load();
  unshare_state();
  tracer.has_left = false;
  changing.unlock();
  names.after_fork_in_child();
  reset_flusher_in_child();
  reset_engines();
  forget_arena();
  was_forked_in_pause = was_forked_in_pause || (before == phase::paused && tracer.pauses != 0);
  tracer.phase =
      before == phase::closing || before == phase::closed ? phase::closed : phase::unstarted;
  announce();
}

} // namespace tscope::trace
