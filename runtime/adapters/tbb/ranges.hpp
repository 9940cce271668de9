// How much more finely oneTBB would divide a loop's range on more threads.
#pragma once

#include <cstdint>

namespace tscope::adapters::tbb {

/// The pieces that each chunk of this run could be cut into. `root` is an algorithm's first task.
/// It is 1 unless its type shows that it has a `blocked_range` of a known kind.
std::uint32_t pieces_of_a_chunk(const void* root, int (*max_concurrency)(const void*));

} // namespace tscope::adapters::tbb
