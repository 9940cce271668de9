#pragma once

#include "topology/thread_pin.hpp"

#include <cstdint>
#include <optional>

namespace tscope::trace {

/// What changes for a thread while it is an engine: a stack for signals, so that the log outlives
/// an overflow of its own and samples need none of it; and with TSCOPE_PIN=on, its CPU.
class thread_setup {
public:
  /// The host's handlers may come to run here too.
  static constexpr std::size_t signal_stack_size = std::size_t{256} << 10U;

  void apply(std::uint16_t engine_number, char* signal_stack);
  void undo();

private:
  void pin(std::uint16_t engine_number);

  char* signal_stack_ = nullptr;
  std::optional<thread_pin> pin_;
};

} // namespace tscope::trace
