// A wait inside Python's interpreter has the GIL for its site, or else the script's line.
#pragma once

#include <tscope/trace.h>

namespace tscope::adapters {

/// At load.
void find_python();
void follow_python_into_child();

/// 0 unless the call is from the interpreter, and more than that is known. A script's wait for a
/// semaphore may turn out to be for a lock.
tscope_site site_in_python(tscope_stop_reason& reason, const void* caller);

} // namespace tscope::adapters
