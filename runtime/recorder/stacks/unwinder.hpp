// From a sample's registers and stack to its callers, by the unwind tables alone. libdwfl's own
// unwinder falls back on frame pointers, which in optimised code invents stacks.
#pragma once

#include "recorder/stacks/address_space.hpp"
#include "sampler/sample_ring.hpp"

namespace tscope::recorder {

struct unwound_stack {
  /// Innermost first. A caller's place is inside its call, which may be its last instruction.
  std::vector<code_place> places;
  /// The copy of the stack ran out.
  bool is_truncated = false;
};

unwound_stack unwind(const sampler::sample& taken, const address_space& code);

} // namespace tscope::recorder
