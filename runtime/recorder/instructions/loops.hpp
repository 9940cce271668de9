// The tightest loop through a sampled instruction, and what its rounds do.
#pragma once

#include "recorder/instructions/machine.hpp"

#include <vector>

namespace tscope::recorder {

/// From the sampled instruction on, through calls and returns. Empty if it has no short one.
std::vector<instruction> loop_around(const stopped_thread& thread);

struct loop_conduct {
  /// It only looks at memory and perhaps counts, so that only another thread can end it.
  bool waits = false;
  bool pauses = false;
  /// It exchanges a value with memory, which is a wait only if a lock is found taken.
  bool exchanges = false;
  /// Where it goes through memory in small steps, if it does little else.
  std::vector<std::uint64_t> streams{};
};

loop_conduct conduct_of(std::span<const instruction> loop, const stopped_thread& thread);

} // namespace tscope::recorder
