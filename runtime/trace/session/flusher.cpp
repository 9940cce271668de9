#include "trace/session/flusher.hpp"

#include "support/host_guard.hpp"
#include "support/service_thread.hpp"
#include "support/warn.hpp"
#include "trace/session/accountant.hpp"
#include "trace/session/arena.hpp"
#include "trace/session/passes.hpp"
#include "trace/session/recorder_start.hpp"
#include "trace/session/session.hpp"
#include "trace/shared/shared_state.hpp"

#include <utility>

namespace tscope::trace {
namespace {

constinit flusher_state& flusher = tracer.flusher;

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

bool has_work_since(std::uint64_t attachments) {
  return tracer.phase == phase::closing ||
         (tracer.is_open() &&
          (flusher.flushes_wanted != flusher.flushes_done || tracer.attachments != attachments));
}

/// Returns when the log is closed, or has all that engines wrote and none is left.
/// `attachments` is then the count that it has seen to.
void serve(pacing& pace, std::uint64_t& attachments) {
  while (tracer.is_open()) {
    const bool is_tick = pace.begin_round();
    // Asked before the pass, so that the pass has all that the last engine wrote.
    attachments = tracer.attachments;
    const bool is_last = is_tick && !tracer.has_live_engine();
    write_pass(is_last);
    if (is_last) return;
    pace.await_next_round();
  }
  if (tracer.phase == phase::closing) close_log(tracer.now());
}

void* run_flusher(void* argument) {
  pthread_setname_np(pthread_self(), flusher_name);
  auto* const helper = static_cast<accountant*>(argument);
  use_accountant(helper);
  for (bool has_role = true; has_role;) {
    std::uint64_t attachments = 0;
    pacing pace;
    serve(pace, attachments);
    flusher.thread = 0;
    flusher.role = false;
    has_role = has_work_since(attachments) && !flusher.role.exchange(true);
  }
  stop_accountant(helper);
  return nullptr;
}

} // namespace

bool open_log(const char* path) {
  if (flusher.has_recorder.exchange(false)) flusher.role = false;
  flusher.has_failed = false;
  if (!make_job_state_private() || !own_file.open(path)) return false;
  if (start_recorder(own_file)) {
    leave_writing_to_recorder();
    own_file.let_go();
    return true;
  }
  if (!make_job_state_private()) return false;
  if (tracer.is_calibrated())
    tracer.origin = tracer.time.now();
  else
    tracer.calibrate();
  ++tracer.progress;
  own_definitions.given = 0;
  const bool has_begun = begin_log(own_file, own_definitions, begin_own_accounts());
  own_file.forget_descriptor();
  return has_begun;
}

void leave_writing_to_recorder() {
  flusher.has_recorder = flusher.role = true;
}

void ensure_flusher() {
  if (flusher.role) return;
  const signal_block no_handler_waits_for_this_thread;
  if (flusher.role.exchange(true)) return;
  accountant* const helper = start_accountant();
  if (const auto thread = start_service_thread(run_flusher, helper, cpus_for_service_threads())) {
    pthread_detach(*thread);
    return;
  }
  warn("cannot start the thread that writes the log: ", describe_error(errno),
       "; tracing has stopped");
  stop_accountant(helper);
  flusher.role = false;
  stop_session("no thread to write it");
}

void wake_flusher() {
  doorbell& writer = *bell;
  ++writer.rings;
  if (writer.asleep && writer.asleep.exchange(false)) shared_futex_wake_all(&writer.rings);
}

void lend_cpu_to_flusher() {
  const pid_t thread = flusher.thread;
  const int cpu = sched_getcpu();
  if (thread == 0 || cpu < 0 || tracer.attached_threads < flusher.cpu_count) return;
  sched_setaffinity(thread, cpu_mask::native_size,
                    cpu_mask::only(static_cast<unsigned>(cpu)).native());
  flusher.is_on_lent_cpu = true;
}

void flush_and_wait() {
  if (!tracer.is_open() || tracer.awaits_job) return;
  const host_guard guard;
  const std::uint32_t wanted = ++flusher.flushes_wanted;
  ensure_flusher();
  wake_flusher();
  for (stall_timeout waiting; tracer.is_open() && !waiting.is_over();) {
    const std::uint32_t done = flusher.flushes_done;
    if (static_cast<std::int32_t>(done - wanted) >= 0) return;
    shared_futex_wait_for(flusher.flushes_done, done, stall_timeout::step);
  }
}

void request_close(std::string_view reason) {
  flusher.closing_reason = {};
  flusher.closing_reason << reason;
  for (phase before = tracer.phase; before == phase::recording || before == phase::paused;) {
    flusher.closed_while_paused = before == phase::paused;
    if (tracer.phase.compare_exchange_strong(before, phase::closing)) break;
  }
  announce();
  wake_flusher();
}

void wait_until_closed() {
  const std::uint32_t log = tracer.log;
  for (stall_timeout waiting;;) {
    const std::uint32_t closings = flusher.closings;
    const phase current = tracer.phase;
    if (tracer.log != log || current == phase::unstarted || current == phase::closed) return;
    if (current == phase::closing && !flusher.role) {
      const write_signal_guard no_signals;
      if (!flusher.role.exchange(true)) {
        if (tracer.phase == phase::closing) close_log(tracer.now());
        flusher.role = false;
        // Another thread may have opened the next log already, and found the role taken.
        if (tracer.is_open()) ensure_flusher();
        return;
      }
    }
    if (waiting.is_over()) return;
    shared_futex_wait_for(flusher.closings, closings, stall_timeout::step);
  }
}

void reset_flusher_in_child() {
  disown_log();
  own_file.let_go();
  flusher.role = own_bell.asleep = flusher.has_recorder = false;
  flusher.thread = 0;
  flusher.flushes_done = flusher.flushes_wanted.load();
}

} // namespace tscope::trace
