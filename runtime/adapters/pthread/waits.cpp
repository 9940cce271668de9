#include "adapters/pthread/waits.hpp"

#include "adapters/common/call_sites.hpp"
#include "adapters/pthread/calls.hpp"
#include "adapters/pthread/python_waits.hpp"

#include <utility>

#include <unwind.h>

namespace tscope::adapters {

[[gnu::tls_model("initial-exec")]] constinit thread_local open_wait current_wait;

void end_open_wait(wait_result result) {
  if (!current_wait.is_open) return;
  const deferred_cancellation not_now;
  if (current_wait.is_asleep && is_traced_thread())
    TSCOPE_OBJECT_RESUME(current_wait.blocked, result == wait_result::woken ? 1 : 0);
  else if (result == wait_result::timed_out && is_traced_thread())
    for_adapters::note_timeout();
  current_wait.is_asleep = false;
  if (is_traced_thread()) TSCOPE_THREAD_UNBLOCK(current_wait.blocked);
  current_wait.is_open = false;
  // This sleep is not the next call's.
  may_have_slept();
}

bool may_have_slept() {
  const errno_guard keep_errno;
  rusage used{};
  return !has_context() || for_adapters::has_all_switches() ||
         getrusage(RUSAGE_THREAD, &used) != 0 ||
         std::exchange(current_wait.sleeps, used.ru_nvcsw) != used.ru_nvcsw;
}

void leave_open_calls() {
  if (!has_context()) return;
  end_call();
  end_open_wait(wait_result::timed_out);
}

shown_wait::shown_wait(tscope_stop_reason reason, const void* caller, const void* object) {
  if (!has_context() || current_wait.is_open) return;
  const deferred_cancellation not_now;
  if (is_our_wait(caller)) return;
  is_shown_ = begin_wait([&] {
    const tscope_site in_script = site_in_python(reason, caller);
    return TSCOPE_THREAD_BLOCK_AT(reason, in_script != 0 ? in_script : site_of(chain_from(caller)));
  });
  if (object == nullptr) return;
  current_wait.is_asleep = true;
  current_wait.is_asleep = TSCOPE_OBJECT_WAIT(object, current_wait.blocked) != 0;
}

shown_wait::~shown_wait() {
  if (is_shown_) end_open_wait(result);
}

void wake_sleepers(const void* object, unsigned count) {
  if (!has_context()) return;
  const deferred_cancellation not_now;
  TSCOPE_OBJECT_WAKE(object, count);
}

} // namespace tscope::adapters

extern "C" _Unwind_Reason_Code tscope_end_wait_on_unwinding(int version, _Unwind_Action actions);

/// The personality routine of `waiting`. So a cancelled thread's clean-up counts as work.
[[gnu::used]] _Unwind_Reason_Code tscope_end_wait_on_unwinding(int /*version*/,
                                                               _Unwind_Action actions) {
  if ((actions & _UA_CLEANUP_PHASE) != 0) tscope::adapters::leave_open_calls();
  return _URC_CONTINUE_UNWIND;
}

#define INTERPOSE_JUMP(name)                                                                       \
  INTERPOSE(void, name, (void* target, int value)) {                                               \
    tscope::adapters::leave_open_calls();                                                          \
    next_##name.get()(target, value);                                                              \
  }

INTERPOSE_JUMP(longjmp)
INTERPOSE_JUMP(siglongjmp)
INTERPOSE_JUMP(__longjmp_chk) // NOLINT(bugprone-reserved-identifier)
