#pragma once

#include "adapters/common/address_cache.hpp"
#include "adapters/common/call_chain.hpp"

#include <tscope/trace.h>

namespace tscope::adapters {

/// The sites that `site_of_call` has given.
[[gnu::visibility("hidden")]] extern constinit address_cache known_calls;

/// The site of the call that returns to this address, as module plus offset. The recorder looks up
/// its source line. It takes no lock once the address is known.
tscope_site site_of_call(const void* return_address);

/// The same for the first of these calls that is in no library or wrapper of a lock.
tscope_site site_of(const call_chain& chain);

/// The same for a call from a template. Each instantiation has one user, so its first chain stands.
tscope_site site_of_template(const void* return_address);

/// The call that took a lock, in the function that held it. One that returns with the lock held
/// only wraps the call.
tscope_site site_of_hold(const call_chain& taking, const call_chain& releasing);

/// As `is_our_call`, and quick for a caller that has been seen before.
bool is_our_wait(const void* return_address);

/// The same for a function's first line.
inline tscope_site site_of_function(const void* start) {
  return site_of_call(static_cast<const char*>(start) + 1);
}

/// After a library may have been unloaded.
void forget_call_sites();

/// Calls a function of the program's: the body of a thread, a region or a task. If that ends with a
/// jump to one of ours, the jump returns here, and so can be told from a call that we made.
void* call_host(void (*body)(), void* argument);

/// Whether the address is the one inside `call_host`.
bool ends_host_function(const void* return_address);

/// Whether the call was made by the tracer, the scheduler or the adapters themselves.
bool is_our_call(const void* return_address);

} // namespace tscope::adapters
