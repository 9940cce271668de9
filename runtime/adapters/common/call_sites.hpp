#pragma once

#include <tscope/trace.h>

namespace tscope::adapters {

/// The site of the call that returns to this address, as module plus offset. The recorder looks up
/// its source line. It takes no lock once the address is known.
tscope_site site_of_call(const void* return_address);

/// The same for a function's first line.
inline tscope_site site_of_function(const void* start) {
  return site_of_call(static_cast<const char*>(start) + 1);
}

/// Whether the call was made by the tracer, the scheduler or the adapters themselves.
bool is_our_call(const void* return_address);

} // namespace tscope::adapters
