#pragma once

#include "check/violation.hpp"

#include <unordered_map>
#include <unordered_set>

namespace tscope::eventlog {

/// Engines and threads, and what ThreadScope and ghc-events need in order to read a log at all.
/// They judge the events themselves, as those programs do.
class viewer_rules {
public:
  explicit viewer_rules(const rule_context& log) : log_(&log) {}
  void check_header();
  void check(const event& each);

private:
  void check_text(const event& each);
  void check_status(const event& stop);
  void check_engine(const event& each);
  void check_thread(const event& each);

  const rule_context* log_;
  std::unordered_set<std::uint16_t> live_engines_;
  std::unordered_map<std::uint64_t, std::uint64_t> thread_of_task_;
  std::unordered_set<std::uint64_t> live_threads_;
  /// Threads and tasks that ended in the current microsecond, with the offset of that event.
  std::unordered_map<std::uint64_t, std::uint64_t> just_ended_;
  std::uint64_t microsecond_ = 0;
};

} // namespace tscope::eventlog
