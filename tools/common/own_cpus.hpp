// The CPUs that a command may use.
#pragma once

#include "kernel/cpu_quota.hpp"
#include "support/cpu_mask.hpp"

#include <algorithm>

namespace tscope::tools {

/// The whole ones that its mask and its quota allow, and at least 1.
inline unsigned usable_cpus() {
  const unsigned allowed = cpu_mask::of_this_thread().count();
  const auto quota = kernel::cpu_quota::find();
  return quota ? std::clamp(static_cast<unsigned>(quota->cpus()), 1U, allowed) : allowed;
}

} // namespace tscope::tools
