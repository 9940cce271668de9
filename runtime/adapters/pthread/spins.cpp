#include "adapters/pthread/spins.hpp"

#include "adapters/common/call_sites.hpp"
#include "adapters/pthread/waits.hpp"
#include "support/host_guard.hpp"

namespace tscope::adapters {

/// A loop inside a wait that is shown already, as in MPI, is no news.
[[gnu::noinline]] void name_spin(const void* caller) {
  if (current_wait.is_open) return;
  const errno_guard keep_errno;
  const deferred_cancellation not_now;
  if (!is_our_wait(caller)) for_adapters::name_spin(site_of(chain_from(caller)));
}

} // namespace tscope::adapters

INTERPOSE(int, sched_yield, ()) {
  return tscope::adapters::after_poll(next_sched_yield.get()(), CALLER);
}

INTERPOSE(void, thrd_yield, ()) {
  next_thrd_yield.get()();
  tscope::adapters::note_call_in_vain(CALLER);
}
