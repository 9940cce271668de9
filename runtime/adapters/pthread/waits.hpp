#pragma once

#include "adapters/common/next_function.hpp"
#include "adapters/pthread/threads.hpp"
#include "support/adapter_calls.hpp"

#include <tscope/trace.h>

#include <sys/time.h>

namespace tscope::adapters {

inline bool is_some_time(const timespec* limit) {
  return limit == nullptr || limit->tv_sec != 0 || limit->tv_nsec != 0;
}

inline bool is_some_time(const timeval* limit) {
  return limit == nullptr || limit->tv_sec != 0 || limit->tv_usec != 0;
}

// The C library may refuse a bad deadline even where it would not have to wait.

inline bool is_valid_deadline() {
  return true;
}

inline bool is_valid_deadline(const timespec* until) {
  return until != nullptr && until->tv_nsec >= 0 && until->tv_nsec < 1'000'000'000;
}

inline bool is_valid_deadline(clockid_t clock, const timespec* until) {
  return (clock == CLOCK_REALTIME || clock == CLOCK_MONOTONIC) && is_valid_deadline(until);
}

enum class wait_result : std::uint8_t {
  woken,    ///< as far as the call says
  timed_out ///< or it was interrupted, or never slept
};

/// Kept off the stack, since a signal handler may jump out of a wait for good. It may do so at any
/// instruction, so each flag is set before what it stands for, and cleared after.
struct open_wait {
  bool is_open = false;
  bool is_asleep = false;
  tscope_context blocked{};
  /// The kernel's count for this thread, at the last `may_have_slept`.
  long sleeps = 0;
};

[[gnu::tls_model("initial-exec")]] extern constinit thread_local open_wait current_wait;

/// Calls `block`, unless the thread is in a wait already, as in a signal handler or inside MPI.
/// Only if it gives true is `end_open_wait` due.
template <class Block> bool begin_wait(Block block) {
  if (!has_context() || current_wait.is_open) return false;
  const deferred_cancellation not_now;
  current_wait.is_open = true;
  current_wait.blocked = block();
  return true;
}

void end_open_wait(wait_result result);

/// Since this thread last asked. Without switch records, nothing else tells a call that has waited
/// from one that has worked, or has lost its CPU.
bool may_have_slept();

/// Ends the wait or the call that a jump or a cancellation has left open, if there is one.
void leave_open_calls();

/// Shows whatever the thread runs as stopped, for as long as it lives.
class shown_wait {
public:
  /// `object`, unless it is null, is what a waker names.
  shown_wait(tscope_stop_reason reason, const void* caller, const void* object = nullptr);
  shown_wait(const shown_wait&) = delete;
  shown_wait& operator=(const shown_wait&) = delete;
  ~shown_wait();

  wait_result result = wait_result::woken;

private:
  bool is_shown_ = false;
};

// A cancellation runs no destructor of ours, but the unwinder calls each frame's personality
// routine. 0x1b says that its address is relative.
#define END_WAIT_ON_UNWINDING __asm__(".cfi_personality 0x1b, tscope_end_wait_on_unwinding")

/// Calls a function that is expected to block.
template <class Signature, class... Arguments>
[[gnu::noinline]] auto waiting(tscope_stop_reason reason, const void* caller,
                               next_function<Signature>& next, Arguments... arguments) {
  END_WAIT_ON_UNWINDING;
  const shown_wait shown(reason, caller);
  return next.get()(arguments...);
}

/// The same for one that `wake(object)` ends. It then gives 0, or for a poll more than that.
template <class Signature, class... Arguments>
[[gnu::noinline]] auto sleeping_on(const void* object, tscope_stop_reason reason,
                                   const void* caller, next_function<Signature>& next,
                                   Arguments... arguments) {
  END_WAIT_ON_UNWINDING;
  shown_wait shown(reason, caller, object);
  const auto result = next.get()(arguments...);
  if (reason == TSCOPE_STOP_POLL ? result <= 0 : result != 0) shown.result = wait_result::timed_out;
  return result;
}

void wake_sleepers(const void* object, unsigned count);

/// Before the call that wakes them.
[[gnu::always_inline]] inline void wake(const void* object, unsigned count) {
  if (for_adapters::sleepers[sleeper_set_of(object)].has_any()) [[unlikely]]
    wake_sleepers(object, count);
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
