#pragma once

#include "trace/shared/names.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::trace {

/// What the kernel says of the threads. Only a recorder changes engines' events by it.
class kernel_source {
public:
  /// For `take_accounts`, if it is time, or if the log ends at `end`.
  virtual void read_accounts(std::optional<std::uint64_t> end) = 0;
  /// Events of the process, which last until the next reading.
  virtual std::string_view take_accounts() = 0;

  /// An engine's next events, with a stop wherever its thread was off the CPU. These and the next
  /// last until `forget_taken`.
  virtual std::string_view amend(std::uint16_t /*engine*/, std::string_view events) {
    return events;
  }
  /// What follows all that the engine had published at `now`. The last call may stop its context in
  /// `state`. It also serves an engine with no channel, which stands for a thread that logs
  /// nothing.
  virtual std::string_view catch_up(std::uint16_t /*engine*/, mark& /*state*/,
                                    std::uint64_t /*now*/, bool /*is_last*/) {
    return {};
  }
  virtual void forget_taken() {}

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
