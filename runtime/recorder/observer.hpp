// Records a process that has nothing of ours in it, from what the kernel says of its threads:
//
//   tscope-recorder --observe PID LOG [PROGRAM ARGUMENT...]
//
// With --observe-tree, the log also has its descendants.
//
// With a program, the process is about to become that. It goes on once our standard output is
// closed, and has done so when our standard input ends.
#pragma once

#include <span>

namespace tscope::recorder {

int observe(std::span<char*> arguments, bool is_tree);

} // namespace tscope::recorder
