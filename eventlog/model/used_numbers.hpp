#pragma once

#include "model/limits.hpp"

#include <map>

namespace tscope::eventlog {

/// Every number that a log's contexts have had. They mostly count up, so a few ranges hold them.
class used_numbers {
public:
  /// False if it has been used before.
  bool take(std::uint32_t number) {
    const auto above = ranges_.upper_bound(number);
    const auto below = above == ranges_.begin() ? ranges_.end() : std::prev(above);
    if (below != ranges_.end() && below->second >= number) return false;
    if (ranges_.size() >= max_tracked) return true;
    std::uint32_t last = number;
    if (above != ranges_.end() && above->first == number + 1) {
      last = above->second;
      ranges_.erase(above);
    }
    if (below != ranges_.end() && below->second + 1 == number)
      below->second = last;
    else
      ranges_.emplace(number, last);
    return true;
  }

private:
  /// From first to last.
  std::map<std::uint32_t, std::uint32_t> ranges_;
};

} // namespace tscope::eventlog
