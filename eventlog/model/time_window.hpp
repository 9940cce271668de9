#pragma once

#include <cstdint>

namespace tscope::eventlog {

/// From `from` up to but not including `to`.
struct time_window {
  static constexpr std::uint64_t no_end = ~std::uint64_t{0};

  std::uint64_t from = 0;
  std::uint64_t to = no_end;

  [[nodiscard]] bool has(std::uint64_t time) const { return time >= from && time < to; }
};

} // namespace tscope::eventlog
