#include "session.hpp"

#include "arena.hpp"
#include "attachment.hpp"
#include "endings.hpp"
#include "flusher.hpp"
#include "host_guard.hpp"
#include "names.hpp"
#include "supervisor.hpp"

#include <mutex>

namespace tscope::trace {
namespace {

/// Orders starts, pauses and resumes. Stopping takes no lock, since signal handlers do it.
constinit futex_lock changing;
constinit bool is_calibrated = false;
constinit std::atomic<bool> process_ends{false};
constinit std::atomic<bool> someone_stops{false};
/// A child has its parent's session until the fork handler has run, and for good after a raw clone.
constinit std::atomic<pid_t> owner{0};
constinit bool was_forked_in_pause = false;
/// The parent goes on changing a board that it shares, while the child copies it.
[[gnu::tls_model("initial-exec")]] constinit thread_local phase phase_at_fork = phase::unstarted;
constinit bool has_been_asked_to_start = false;

/// Tags are far from the values that an uninitialised handle tends to hold.
constexpr std::uint32_t first_log_tag = 0x5ca1e001;

void reset_board() {
  const bool is_first = !is_calibrated;
  if (is_first) {
    board.wanted = settings::from_environment();
    board.time.calibrate(board.wanted.clock);
    is_calibrated = true;
  }
  board.origin = is_first ? 0 : board.time.now();
  board.log = std::max(board.log + 1, first_log_tag);
  board.process = getpid();
  board.parent = getppid();
  board.detail_off = false;
  board.flusher.closing_reason = {};
  for (auto* time : {&board.paused_at, &board.resumed_at, &board.latest_thread_end,
                     &board.latest_gc_begin, &board.latest_gc_summary})
    *time = 0;
  ++board.progress;
}

/// Holds the lock with signals off, lest a handler's event want it.
struct change {
  host_guard guard;
  signal_block blocked;
  std::lock_guard<futex_lock> lock{changing};
};

} // namespace

bool start_session(const char* path, start_reason reason) {
  const change starting;
  const phase before = board.phase;
  // To a program under ts-record, the log that began with it stands for the one that it asks for.
  if (reason == start_reason::asked && !std::exchange(has_been_asked_to_start, true) &&
      board.is_open() && is_recorded())
    return true;
  if (before != phase::unstarted && (before != phase::closed || reason == start_reason::first_use))
    return false;
  if (!process_ends) reset_board();
  const bool is_open = !process_ends && open_log(path);
  someone_stops = false;
  owner = getpid();
  const phase opening =
      std::exchange(was_forked_in_pause, false) && reason == start_reason::first_use
          ? phase::paused
          : phase::recording;
  board.phase = is_open ? opening : phase::closed;
  announce();
  if (!is_open) return false;
  if (board.wanted.handle_signals) handle_fatal_signals();
  ring_flusher();
  // A flusher on its way out must see this log as new work.
  ++board.attachments;
  ensure_flusher();
  return true;
}

bool stop_session(std::string_view reason) {
  if (owner != getpid()) return false;
  const host_guard guard;
  bool is_first = false;
  if (board.is_open()) {
    const signal_block no_handler_waits_for_this_thread;
    is_first = !someone_stops.exchange(true);
    if (is_first) request_close(reason);
  }
  wait_until_closed();
  return is_first;
}

void end_process(std::string_view reason) {
  process_ends = true;
  if (owner == 0 || owner == getpid()) {
    // Another thread may be half way through starting the log.
    const change let_it_finish;
  }
  stop_session(reason);
}

bool pause_session(bool paused) {
  if (paused && board.phase == phase::unstarted) start_session(nullptr, start_reason::first_use);
  const change pausing;
  if (!paused) was_forked_in_pause = false;
  phase expected = paused ? phase::recording : phase::paused;
  if (board.phase != expected) return false;
  (paused ? board.paused_at : board.resumed_at) = board.now();
  const bool changed =
      board.phase.compare_exchange_strong(expected, paused ? phase::paused : phase::recording);
  if (changed && paused) ++board.pauses;
  announce();
  return changed;
}

void note_session_before_fork() {
  phase_at_fork = board.phase;
}

void reset_session_in_child() {
  const errno_guard keep_errno;
  const phase before = is_board_shared() ? phase_at_fork : board.phase.load();
  unshare_board();
  changing.unlock();
  names.after_fork_in_child();
  reset_flusher_in_child();
  reset_engines_in_child();
  forget_arena();
  was_forked_in_pause = was_forked_in_pause || before == phase::paused;
  board.phase =
      before == phase::closing || before == phase::closed ? phase::closed : phase::unstarted;
  announce();
}

} // namespace tscope::trace
