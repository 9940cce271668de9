#pragma once

#include "trace/shared/names.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::trace {

/// All that a log is made from.
struct log_sources {
  shared_state* state = nullptr;
  const channel_table* channels = nullptr;
  definition_source* definitions = nullptr;
};

} // namespace tscope::trace
