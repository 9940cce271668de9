// Our signal's handler runs on the thread's alternate stack, and one that is too small for the
// processor's state would kill the program.
#include "adapters/common/call_sites.hpp"
#include "adapters/common/next_function.hpp"
#include "adapters/common/process.hpp"
#include "support/adapter_calls.hpp"

#include <csignal>

INTERPOSE(int, sigaltstack, (const stack_t* fresh, stack_t* before)) {
  if (fresh != nullptr && (fresh->ss_flags & SS_DISABLE) == 0 && tscope::adapters::is_tracing())
    tscope::for_adapters::note_signal_stack(fresh->ss_size);
  const int result = next_sigaltstack.get()(fresh, before);
  // Untraced it would have none, and some runtimes set up their own only then.
  if (result == 0 && before != nullptr && (before->ss_flags & SS_ONSTACK) == 0 &&
      !tscope::adapters::is_our_call(CALLER) &&
      tscope::for_adapters::is_our_signal_stack(before->ss_sp))
    *before = {.ss_sp = nullptr, .ss_flags = SS_DISABLE, .ss_size = 0};
  return result;
}
