// Finds the cache lines of one process that threads contend for: two hit a line at about the same
// time, and one of them writes.
#pragma once

#include "format/schema.hpp"

#include <sys/types.h>

#include <optional>
#include <unordered_map>
#include <utility>

namespace tscope::recorder {

class line_watch {
public:
  /// For each sampled access, in about the order of their times. Says whether its line is
  /// contended.
  bool note(pid_t thread, std::uint64_t time, std::uint64_t address, bool writes) {
    // A line that matters is found again within a few samples.
    if (lines_.size() == most_lines) lines_.clear();
    line& its = lines_[address / eventlog::line_size];
    if (std::exchange(its.thread, thread) != thread) its.hit_by_other_at = its.hit_at;
    its.hit_at = time;
    if (writes) its.written_at = time;
    return is_recent(its.hit_by_other_at, time) && is_recent(its.written_at, time);
  }

private:
  static constexpr std::size_t most_lines = 100'000;

  struct line {
    pid_t thread = 0;
    std::optional<std::uint64_t> hit_at;
    std::optional<std::uint64_t> hit_by_other_at;
    std::optional<std::uint64_t> written_at;
  };

  /// A line that has a twentieth of two threads' time is likely to get a sample of each in that
  /// long.
  static bool is_recent(std::optional<std::uint64_t> then, std::uint64_t now) {
    constexpr std::uint64_t about_the_same_time = 300'000'000;
    return then && now < *then + about_the_same_time;
  }

  std::unordered_map<std::uint64_t, line> lines_;
};

} // namespace tscope::recorder
