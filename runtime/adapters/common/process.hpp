#pragma once

namespace tscope::adapters {

/// Starts the log, with the main thread as its first context, unless that has been settled. True if
/// this process is traced. Another library's constructor may come here before ours has run.
bool start_tracing();

/// False also in a child that was made without fork's handlers, which shares its parent's buffers.
bool is_tracing();

} // namespace tscope::adapters
