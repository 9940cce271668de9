// Where and when each of the `chains` ran, so that the critical path can be drawn.
//
// As there, a trail holds its latest leg itself, and shares the earlier ones with its copies. Where
// those become too many, neighbours are joined into coarse legs.
#pragma once

#include <cstdint>
#include <vector>

namespace tscope::eventlog {

struct leg {
  std::uint64_t from = 0;
  std::uint64_t to = 0;
  std::uint32_t before = ~0U;
  std::uint16_t engine = 0;
  /// It stands for several, of which the longest was on that engine.
  bool is_coarse = false;
};

class trails {
public:
  /// Where the waits of a thread are on its path, a gap on one engine does not end a leg.
  explicit trails(bool includes_waits) : includes_waits_(includes_waits) {}

  void add() { latest_.emplace_back(); }
  void clear(std::uint32_t one) { latest_[one] = {}; }
  void copy(std::uint32_t from, std::uint32_t to) { latest_[to] = latest_[from]; }

  void extend(std::uint32_t one, std::uint16_t engine, std::uint64_t from, std::uint64_t to) {
    leg& last = latest_[one];
    if (last.to != 0 && last.engine == engine && (from == last.to || includes_waits_))
      last.to = to;
    else
      begin_leg(last, {.from = from, .to = to, .engine = engine});
  }

  /// In time order, and at most about `most` of them.
  std::vector<leg> legs_of(std::uint32_t one, std::size_t most);

private:
  static constexpr std::uint32_t none = ~0U;
  static constexpr std::size_t least_to_compact = 1U << 14U;

  void begin_leg(leg& last, leg next);
  void compact();
  void coarsen_to(std::size_t most);

  bool includes_waits_;
  std::vector<leg> latest_;
  std::vector<leg> earlier_;
  std::size_t compact_at_ = least_to_compact;
  /// Neighbours that together take no longer are joined.
  std::uint64_t grain_ = 0;
};

} // namespace tscope::eventlog
