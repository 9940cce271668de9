#pragma once

#include "support/lock_holds.hpp"

namespace tscope::trace {

/// Short holds of one lock at one site, and the short waits before them, that are not yet logged.
struct hold_sums {
  std::uint64_t lock = 0;
  std::uint32_t site = 0;
  bool is_shared = false;
  std::uint64_t logged_at = 0;
  std::uint64_t holds = 0;
  std::uint64_t held = 0;
  std::uint64_t waits = 0;
  std::uint64_t waited = 0;

  /// They then start again from nothing.
  template <class Out> void log(Out& out) {
    if (holds != 0)
      out.template put<"lock_sums">(lock, site, is_shared, holds, held, waits, waited);
    *this = {lock, site, is_shared, out.time()};
  }
};

/// What an engine keeps of the contended locks that it uses.
struct lock_activity {
  std::uint64_t last_wanted = 0;
  std::uint64_t wanted_at = 0;
  std::array<hold_sums, 32> sums{};
  /// For the macros of trace.h.
  hold_sampling sampling;
};

} // namespace tscope::trace
