// Each wait and hold as it is counted, for whoever wants more than their totals.
#pragma once

#include "timeline/graph/signals.hpp"

namespace tscope::eventlog {

/// Where the log has only the sum of several, `count` is more than 1 and `from` is unknown.
struct counted_wait {
  const site* place;
  stop_reason why;
  std::uint64_t duration;
  std::uint64_t count = 1;
  std::optional<std::uint64_t> from{};
  /// These three may be null.
  const graph::context* of = nullptr;
  const graph::wake_up* cause = nullptr;
  const graph::lock* awaited = nullptr;
  evidence source = evidence::hook;
  bool is_idle = false;
};

struct counted_hold {
  const site* place;
  const graph::lock* of;
  const graph::context* by;
  std::uint64_t duration;
  std::uint64_t count;
  std::optional<std::uint64_t> from;
  bool is_shared;
};

class wait_listener {
public:
  virtual ~wait_listener() = default;
  virtual void on_wait(const counted_wait& wait) = 0;
  virtual void on_hold(const counted_hold& hold) = 0;
};

} // namespace tscope::eventlog
