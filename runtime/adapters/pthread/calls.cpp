#include "adapters/pthread/calls.hpp"

namespace tscope::adapters {

[[gnu::noinline]] void begin_first_call(std::uint32_t cause, const void* caller) {
  const deferred_cancellation not_now;
  if (!is_our_call(caller)) for_adapters::begin_call(site_of_call(caller), cause);
}

[[gnu::noinline]] void log_call(channel_key awaited) {
  const deferred_cancellation not_now;
  if (may_have_slept())
    for_adapters::log_call(current_wait.is_open ? 0 : awaited);
  else
    for_adapters::forget_call();
}

} // namespace tscope::adapters
