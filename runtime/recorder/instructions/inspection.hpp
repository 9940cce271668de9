// What a sampled thread was doing, by its code and registers alone. docs/busy.md has the method.
#pragma once

#include "format/schema.hpp"
#include "recorder/instructions/machine.hpp"

#include <vector>

namespace tscope::recorder {

struct data_access {
  /// A read, a write or an atomic one.
  eventlog::sample_use use;
  std::uint64_t address;
  std::uint8_t size;
};

struct inspection {
  eventlog::sample_use use = eventlog::sample_use::none;
  /// Where a stream is.
  std::uint64_t address = 0;
  /// With no use: those that may have held it up, the likeliest first.
  std::vector<data_access> accesses{};
};

inspection inspect(const stopped_thread& thread, bool is_in_kernel);

} // namespace tscope::recorder
