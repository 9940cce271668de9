#pragma once

#include "adapters/common/next_function.hpp"
#include "adapters/pthread/threads.hpp"

#include <tscope/trace.h>

namespace tscope::adapters {

/// Ends the wait or the call that a jump or a cancellation has left open, if there is one.
void leave_open_calls();

/// Shows whatever the thread runs as stopped, for as long as it lives.
class shown_wait {
public:
  shown_wait(tscope_stop_reason reason, const void* caller);
  shown_wait(const shown_wait&) = delete;
  shown_wait& operator=(const shown_wait&) = delete;
  ~shown_wait();

private:
  bool is_shown_ = false;
};

/// Calls a function that is expected to block.
template <class Signature, class... Arguments>
[[gnu::noinline]] auto waiting(tscope_stop_reason reason, const void* caller,
                               next_function<Signature>& next, Arguments... arguments) {
  // A cancellation runs no destructor of ours, but the unwinder calls each frame's personality
  // routine. 0x1b says that its address is relative.
  __asm__(".cfi_personality 0x1b, tscope_end_wait_on_unwinding");
  const shown_wait shown(reason, caller);
  return next.get()(arguments...);
}

} // namespace tscope::adapters

// NOLINTBEGIN(bugprone-macro-parentheses)
#define WITH_ARGUMENTS(...) __VA_OPT__(, ) __VA_ARGS__

/// A function that counts as a wait whenever `may_block`.
#define INTERPOSE_WAIT(reason, may_block, result, name, parameters, arguments)                     \
  INTERPOSE(result, name, parameters) {                                                            \
    if (may_block)                                                                                 \
      return ::tscope::adapters::waiting(TSCOPE_STOP_##reason, CALLER,                             \
                                         next_##name WITH_ARGUMENTS arguments);                    \
    return next_##name.get() arguments;                                                            \
  }
// NOLINTEND(bugprone-macro-parentheses)
