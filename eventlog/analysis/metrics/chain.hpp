#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

namespace tscope::eventlog {

/// What a stretch of work is charged to. Both are indices of sites, or 0 for none.
struct charge {
  /// In place of a scope: the time is a wait that a future or a dependence added to the chain.
  static constexpr std::uint32_t handed_on = ~0U;

  std::uint32_t site = 0;
  std::uint32_t scope = 0;

  auto operator<=>(const charge&) const = default;
};

struct charged_time {
  charge to;
  std::uint64_t time = 0;
};

/// The longest chain of work that leads to some point of a run, and what it is made of. A fork
/// copies it, so only the latest few parts are held by value.
class chain {
public:
  [[nodiscard]] std::uint64_t length() const { return length_; }
  /// The longest one if the work that `--what-if` names were faster. It may take another way.
  [[nodiscard]] double what_if_length() const { return what_if_length_; }

  void extend(charge to, std::uint64_t time, double what_if_time) {
    length_ += time;
    what_if_length_ += what_if_time;
    note(to, time);
  }

  void note(charge to, std::uint64_t time) {
    if (time == 0) return;
    for (charged_time& each : latest_) {
      if (each.to != to && each.time != 0) continue;
      each = {to, each.time + time};
      return;
    }
    set_aside({to, time});
  }

  /// Becomes the longer of the two. Gives how much longer that made it.
  std::uint64_t join(const chain& other) {
    const double what_if_length = std::max(what_if_length_, other.what_if_length_);
    const std::uint64_t gain = other.length_ > length_ ? other.length_ - length_ : 0;
    if (gain != 0) *this = other;
    what_if_length_ = what_if_length;
    return gain;
  }

  /// Sorted, with each charge once.
  [[nodiscard]] std::vector<charged_time> parts() const;

private:
  void set_aside(charged_time next);

  std::uint64_t length_ = 0;
  double what_if_length_ = 0;
  std::array<charged_time, 4> latest_{};
  std::shared_ptr<const std::vector<charged_time>> earlier_;
};

} // namespace tscope::eventlog
