// Calls that return at once with nothing done. A loop of them is a wait.
#pragma once

#include "adapters/pthread/threads.hpp"
#include "support/adapter_calls.hpp"

namespace tscope::adapters {

void name_spin(const void* caller);

[[gnu::always_inline]] inline void note_call_in_vain(const void* caller) {
  if (has_context() && for_adapters::note_call_in_vain()) [[unlikely]]
    name_spin(caller);
}

/// For the result of a poll with no time to wait.
[[gnu::always_inline]] inline int after_poll(int ready, const void* caller) {
  if (ready == 0) note_call_in_vain(caller);
  return ready;
}

} // namespace tscope::adapters
