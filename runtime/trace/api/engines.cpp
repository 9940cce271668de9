// Engines, and control of the log.
#include "trace/engine/record.hpp"
#include "trace/session/flusher.hpp"
#include "trace/session/session.hpp"
#include "trace/session/snapshots.hpp"

using namespace tscope::trace;

namespace {

/// Brings the caller's engine up to date with the session, and gives its number or -1.
int visit_engine() {
  int number = -1;
  record_slowly(~0U, [&](const engine& self, auto& /*out*/) { number = self.number; });
  return number;
}

} // namespace

int tscope_trace_start(const char* path) noexcept {
  return start_session(path, start_reason::asked) ? 1 : 0;
}

void tscope_trace_stop(const char* reason) noexcept {
  stop_session(reason != nullptr ? reason : "stopped");
}

void tscope_trace_pause() noexcept {
  if (pause_session(true)) visit_engine();
}

void tscope_trace_resume() noexcept {
  if (pause_session(false)) visit_engine();
}

void tscope_trace_flush() noexcept {
  flush_and_wait();
}

int tscope_trace_snapshot(const char* path) noexcept {
  if (!tracer.is_open()) start_session(nullptr, start_reason::first_use);
  // The wait for the file is not the program's work.
  const bool is_ring = tracer.is_open() && tracer.is_ring && this_thread.attached != nullptr;
  tscope_context blocked{};
  if (is_ring) blocked = tscope_thread_block(TSCOPE_STOP_WRITE, 0);
  const bool is_written = request_snapshot(path);
  if (is_ring) tscope_thread_unblock(&blocked);
  return is_written ? 1 : 0;
}

int tscope_trace_is_open() noexcept {
  return tracer.is_open() ? 1 : 0;
}

int tscope_engine_start() noexcept {
  return visit_engine();
}

void tscope_engine_end() noexcept {
  engine_claim().detach(false);
}

void tscope_engine_search(tscope_search search) noexcept {
  switch (search) {
  case TSCOPE_SEARCH_CONTEXT: record_event<"search_context">(TSCOPE_CLASS_SCHED); break;
  case TSCOPE_SEARCH_LOCAL_SPARK: record_event<"search_local_spark">(TSCOPE_CLASS_SCHED); break;
  case TSCOPE_SEARCH_STEAL: record_event<"search_steal">(TSCOPE_CLASS_SCHED); break;
  }
}

void tscope_engine_sleep() noexcept {
  record(TSCOPE_CLASS_SCHED, []<class Out>(engine& self, Out& out) {
    if constexpr (Out::logs) self.log_sparks_if_changed(out);
    out.template put<"engine_sleep">();
  });
}

void tscope_main_call() noexcept {
  record_event<"main_call">(TSCOPE_CLASS_SCHED);
}
