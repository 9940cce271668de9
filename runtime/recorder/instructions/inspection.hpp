// What a sampled thread was doing, by its code and registers alone. docs/busy.md has the method.
#pragma once

#include "format/schema.hpp"
#include "recorder/instructions/machine.hpp"

namespace tscope::recorder {

struct inspection {
  eventlog::sample_use use = eventlog::sample_use::none;
  /// Of an access, a futex or a stream.
  std::uint64_t address = 0;
  std::uint8_t size = 0;
};

inspection inspect(const stopped_thread& thread, bool is_in_kernel);

} // namespace tscope::recorder
