// The kernel's tracepoints that tell who wakes a thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

namespace tscope::recorder {

struct tracepoints {
  /// The ids of `sched_waking`, and of `netif_rx`, which a packet passes on its way through
  /// loopback.
  std::uint16_t waking = 0;
  std::uint16_t packet = 0;
  /// Where the first has the id of the thread that is woken.
  std::size_t sleeper_at = 0;
};

/// Nothing without the right to read tracefs, or in a pid namespace, since they give the outermost
/// ids.
std::optional<tracepoints> find_tracepoints();

} // namespace tscope::recorder
