#pragma once

#include "trace/shared/names.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::trace {

/// What the kernel says of the threads.
class kernel_source {
public:
  /// For `take_accounts`, if it is time, or if the log ends at `end`.
  virtual void read_accounts(std::optional<std::uint64_t> end) = 0;
  /// Events of the process, which last until the next reading.
  virtual std::string_view take_accounts() = 0;

protected:
  ~kernel_source() = default;
};

/// All that a log is made from.
struct log_sources {
  shared_state* state = nullptr;
  const channel_table* channels = nullptr;
  definition_source* definitions = nullptr;
  kernel_source* kernel = nullptr; ///< may be null
};

} // namespace tscope::trace
