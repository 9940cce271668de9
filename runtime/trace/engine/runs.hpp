// Starting and stopping an engine's context. These keep the log valid, whatever the caller does.
#pragma once

#include "trace/engine/reminders.hpp"

namespace tscope::trace {

struct stop_cause {
  eventlog::stop_status status = eventlog::stop_status::yield;
  eventlog::stop_detail detail = eventlog::stop_detail::none;
};

void label_with_thread_name(const engine& self, writer& out, context_state& context);

/// Logs the context's creation unless the log has it, and stamps what follows after its last event.
template <class Out> void introduce(const engine& self, Out& out, context_state& context) {
  if constexpr (Out::logs) {
    if (context.place.log == self.log) {
      out.after(context.time);
      return;
    }
    out.template put<"context_create">(context.number);
    context.place = {.log = self.log,
                     .home = self.number,
                     .phase = context.place.phase,
                     .history = context_history::fresh};
    context.last_engine = eventlog::no_engine;
    context.time = out.time();
    context.is_for_sparks = false;
    if (context.is_thread) label_with_thread_name(self, out, context);
  }
}

/// Whether the log shows the current context as running. Collecting interrupts it.
inline bool shows_run(const engine& self) {
  return !self.is_idle() && self.current.number != 0 && !self.in_gc &&
         self.records(TSCOPE_CLASS_SCHED);
}

template <class Out> [[gnu::always_inline]] inline void put_run(Out& out, std::uint32_t context) {
  out.template put<"context_run">(context);
  out.state().set_running_context(context);
}

template <class Out>
[[gnu::always_inline]] inline void put_stop(Out& out, std::uint32_t context, stop_cause cause) {
  out.template put<"context_stop">(context, cause.status, cause.detail);
  out.state().set_running_context(0);
}

template <class Out> void log_run(engine& self, Out& out, bool for_spark = false) {
  if (!shows_run(self)) return;
  context_state& context = self.current;
  introduce(self, out, context);
  if constexpr (Out::logs) {
    if (context.last_engine != self.number && context.last_engine != eventlog::no_engine)
      out.after_microsecond_of(context.time);
    if (context.place.history == context_history::touched) out.note_other_engine();
    if (context.place.home != self.number)
      out.template put<"context_migrate">(context.number, self.number);
    context.place = self.settled_here;
    context.last_engine = self.number;
  }
  if (for_spark && !context.is_for_sparks) {
    out.template put<"context_for_sparks">(context.number);
    context.is_for_sparks = Out::logs;
  }
  put_run(out, context.number);
  if constexpr (Out::logs)
    if (self.is_ring) remind_of_context(self, out);
}

template <class Out>
[[gnu::always_inline]] inline void log_stop(engine& self, Out& out, stop_cause cause) {
  if (!shows_run(self)) return;
  context_state& context = self.current;
  put_stop(out, context.number, cause);
  if constexpr (Out::logs) context.time = out.time();
}

/// Makes an engine that runs a guest idle, and gives the guest as it has left. A copy of the whole
/// would have to wait for the stores that have just gone to its parts.
inline void leave_guest(engine& self, context_state& left) {
  if (self.is_ring) put_scopes_aside(self);
  left.set_identity(self.current.identity());
  left.time = self.current.time;
  left.copy_state_from(self.current);
  self.current.scope_depth = engine::no_context;
}

/// For an idle engine: a thread that is inside a scope runs as itself.
template <class Out> void return_to_thread(engine& self, Out& out) {
  if (self.thread.scope_depth == 0 || self.thread_blocks != 0) return;
  self.take_up(self.thread);
  log_run(self, out);
}

} // namespace tscope::trace
