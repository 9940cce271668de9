#pragma once

#include <algorithm>
#include <cstdint>

namespace tscope::eventlog {

/// From `from` up to but not including `to`.
struct time_window {
  static constexpr std::uint64_t no_end = ~std::uint64_t{0};
  /// In a window that a user asks for, this bit makes a time count back from the log's end.
  static constexpr std::uint64_t before_end = std::uint64_t{1} << 63U;

  std::uint64_t from = 0;
  std::uint64_t to = no_end;

  [[nodiscard]] bool has(std::uint64_t time) const { return time >= from && time < to; }

  [[nodiscard]] bool counts_back() const {
    return from >= before_end || (to >= before_end && to != no_end);
  }

  /// With both times counting from the start.
  [[nodiscard]] time_window in_log_ending(std::uint64_t end) const {
    const auto placed = [end](std::uint64_t time) {
      return time < before_end || time == no_end ? time : end - std::min(time - before_end, end);
    };
    return {placed(from), placed(to)};
  }
};

} // namespace tscope::eventlog
