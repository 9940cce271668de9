// Running a context from its handle, in whatever state the handle and the engine are.
#pragma once

#include "trace/engine/runs.hpp"

namespace tscope::trace {

inline bool runs_here(const engine& self, const context_state& handle) {
  return self.current == &self.guest && handle.number == self.guest.number &&
         handle.seal == self.guest.seal;
}

template <class Out> void switch_to(engine& self, Out& out, context_state& handle, bool for_spark) {
  if (runs_here(self, handle) && handle.is_numbered()) return;
  // Unknown, finished or running elsewhere: under a new number, it cannot contradict the log.
  if (!handle.is_numbered() || handle.phase != context_phase::stopped) handle = self.new_context();
  log_stop(self, out, {});
  self.guest = handle;
  self.current = &self.guest;
  log_run(self, out, for_spark);
  handle = self.guest;
  handle.phase = context_phase::running;
}

} // namespace tscope::trace
