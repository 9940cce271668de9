#include "adapters/pthread/calls.hpp"

namespace tscope::adapters {

[[gnu::noinline]] void begin_first_call(std::uint32_t cause, const void* caller) {
  const deferred_cancellation not_now;
  if (!is_our_call(caller)) tscope_call_begin(site_of_call(caller), cause);
}

[[gnu::noinline]] void log_call() {
  const deferred_cancellation not_now;
  tscope_call_log();
}

} // namespace tscope::adapters
