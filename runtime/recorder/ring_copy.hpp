// A copy of the engines' rings, made while they go on.
#pragma once

#include "trace/shared/shared_state.hpp"

#include <deque>
#include <string>
#include <vector>

namespace tscope::recorder {

struct ring_copy {
  /// One engine's events, with no gap.
  struct engine {
    std::uint16_t number = 0;
    std::deque<std::string> blocks;
    trace::mark state;
    std::uint64_t first_time = 0;
    std::uint64_t last_time = 0;
    std::uint64_t lost_before = 0;
    /// Earlier events have been overwritten.
    bool has_wrapped = false;

    /// Where the copying goes on.
    std::uint64_t turn = 0;
    std::uint32_t copied = 0;
  };

  std::vector<engine> engines;
  /// The copy has every engine's events from `from` until `to`. `from` is 0 if it has all of them.
  std::uint64_t from = 0;
  std::uint64_t to = 0;
};

ring_copy copy_rings();

} // namespace tscope::recorder
