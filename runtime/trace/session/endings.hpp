// Closing the log however the process ends.
#pragma once

namespace tscope::trace {

/// Takes each fatal signal that still has its default action.
void handle_fatal_signals();

} // namespace tscope::trace
