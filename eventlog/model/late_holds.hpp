// A hold is logged as it ends, so a window's last holders are found only beyond it.
#pragma once

#include "model/log_facts.hpp"
#include "model/transitions.hpp"

#include <set>

namespace tscope::eventlog {

class late_holds {
public:
  /// `awaited` are the locks for which threads wait at `end`.
  late_holds(const log_facts& facts, std::set<std::uint64_t> awaited, std::uint64_t end)
      : awaited_(std::move(awaited)), end_(end) {
    if (!facts.has<"lock_release">()) awaited_.clear();
  }

  /// For each later event. The hold that it ends, cut off at the window's end, if that is awaited.
  std::optional<lock_released> take(const event& each) {
    if (each.kind != id_of("lock_release") || each.engine == no_engine) return std::nullopt;
    auto hold = from_fields<lock_released, "lock_release">(each);
    if (awaited_.erase(hold.id) == 0 || hold.held <= each.time - end_) return std::nullopt;
    hold.held -= each.time - end_;
    return hold;
  }

  [[nodiscard]] bool wants_more() const { return !awaited_.empty(); }

private:
  std::set<std::uint64_t> awaited_;
  std::uint64_t end_;
};

} // namespace tscope::eventlog
