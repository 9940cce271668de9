// The adapters' life in a process. process.cpp is the one file that knows all of them.
#pragma once

namespace tscope::adapters {

/// Starts the log, with the main thread as its first context, unless that has been settled. True if
/// this process is traced. Another library's constructor may come here before ours has run.
bool start_tracing();

/// For good. From now on the hooks only pass their calls on.
void stop_tracing();

/// Null until the process is traced. It points into a page that a fork blanks.
extern constinit bool* tracing_flag;

/// False also in a child that was made without fork's handlers, which shares its parent's buffers.
inline bool is_tracing() {
  return tracing_flag != nullptr && *tracing_flag;
}

/// False in a child of `vfork`.
bool is_traced_process(int id);

/// Called by a new thread, once it has a context.
using thread_prologue = void (*)();

/// For a thread that the caller is about to create, and that will run `body`. It may be null.
thread_prologue prologue_for_thread(const void* body);

/// Called by a thread whose context is about to end.
void thread_epilogue();

} // namespace tscope::adapters
