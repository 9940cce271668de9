// What the type of one of oneTBB's tasks tells.
#pragma once

#include <cstdint>

namespace tscope::adapters::tbb {

/// Whether it runs a `task_arena::execute` for a thread that found the arena full.
bool is_delegated(const void* task);
/// Whether it is that of a task group's `run_and_wait`.
bool is_run_and_awaited(const void* task);

/// The pieces that each chunk would be cut into on more threads. `root` is an algorithm's first
/// task. It is 1 unless its type shows that it has a `blocked_range` of a known kind.
std::uint32_t pieces_of_a_chunk(const void* root, int (*threads_of_arena)(const void*));

} // namespace tscope::adapters::tbb
