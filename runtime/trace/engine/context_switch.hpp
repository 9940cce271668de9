// Running a context from its handle, in whatever state the handle and the engine are.
#pragma once

#include "trace/engine/runs.hpp"

namespace tscope::trace {

inline bool runs_here(const engine& self, const context_state& handle) {
  return self.runs_guest() && handle.identity() == self.current.identity();
}

template <class Out> void switch_to(engine& self, Out& out, context_state& handle, bool for_spark) {
  if (runs_here(self, handle) && handle.is_numbered()) return;
  // Unknown, finished or running elsewhere: under a new number, it cannot contradict the log.
  if (!handle.is_numbered() || handle.place.phase != context_phase::stopped)
    handle = self.new_context();
  log_stop(self, out, {});
  self.become_idle();
  self.take_up(handle);
  log_run(self, out, for_spark);
  handle = self.current;
  handle.place.phase = context_phase::running;
}

} // namespace tscope::trace
