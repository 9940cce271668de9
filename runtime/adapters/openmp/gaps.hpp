// What neither runtime lets us see.
#pragma once

#include "adapters/common/log_gap.hpp"

namespace tscope::adapters {

inline constinit log_gap doacross_gap(
    "the waits of loops with ordered(n), whose iterations depend on others; they count as work");

inline constinit log_gap dependence_gap("some dependences between OpenMP's tasks");

} // namespace tscope::adapters
