// The longest chain that leads to each node, and what it is made of.
//
// A chain holds its latest parts itself. Earlier ones are in a list that it shares with all the
// chains that were copied from it, so a copy costs the same however many sites there are.
#pragma once

#include "analysis/path/trails.hpp"
#include "model/limits.hpp"
#include "timeline/graph/records.hpp"

namespace tscope::eventlog {

enum class path_part : std::uint8_t {
  work,      ///< the index has its site and its scope
  handed_on, ///< what a site's future or dependence has added to the chain, which is in other parts
             ///< too
  runnable,
  wait,    ///< the index has its reason
  outside, ///< likewise, for the outside world
  function,
  sample
};

/// What a part of a chain is charged to.
class path_key {
public:
  path_key() = default;
  path_key(std::uint32_t thread, path_part kind, std::uint32_t index = 0)
      : bits_(std::uint64_t{thread} << 40U | static_cast<std::uint64_t>(kind) << 32U | index) {}

  static_assert(most_threads <= 1U << 24U);
  [[nodiscard]] std::uint32_t thread() const { return static_cast<std::uint32_t>(bits_ >> 40U); }
  [[nodiscard]] path_part kind() const { return static_cast<path_part>(bits_ >> 32U & 0xffU); }
  [[nodiscard]] std::uint32_t index() const { return static_cast<std::uint32_t>(bits_); }
  [[nodiscard]] std::uint64_t bits() const { return bits_; }
  [[nodiscard]] path_key for_thread(std::uint32_t other) const { return {other, kind(), index()}; }

  auto operator<=>(const path_key&) const = default;

private:
  std::uint64_t bits_ = 0;
};

struct charged_time {
  path_key to;
  std::uint64_t time = 0;
};

class chains {
public:
  /// Chains are numbered from 0, and a new one is empty.
  void add() {
    all_.emplace_back();
    if (trails_ != nullptr) trails_->add();
  }

  /// From now on they mirror the chains, and must outlive them.
  void leave(trails& kept) {
    trails_ = &kept;
    for (std::size_t count = all_.size(); count != 0; --count) kept.add();
  }

  /// For the trails alone.
  void note_run(std::uint32_t one, std::uint16_t engine, time_window ran) {
    if (trails_ != nullptr) [[unlikely]]
      trails_->extend(one, engine, ran.from, ran.to);
  }

  [[nodiscard]] std::uint64_t length(std::uint32_t of) const { return all_[of].length; }
  /// Sorted, with each key once.
  [[nodiscard]] std::vector<charged_time> parts(std::uint32_t of) const;

  void clear(std::uint32_t one) {
    all_[one] = {};
    if (trails_ != nullptr) [[unlikely]]
      trails_->clear(one);
  }

  void copy(std::uint32_t from, std::uint32_t to) {
    all_[to] = all_[from];
    if (trails_ != nullptr) [[unlikely]]
      trails_->copy(from, to);
  }

  void extend(std::uint32_t one, charged_time part) {
    all_[one].length += part.time;
    note(one, part);
  }

  /// Adds a part that does not make the chain longer.
  void note(std::uint32_t one, charged_time part) {
    if (part.time == 0) return;
    for (charged_time& each : all_[one].latest) {
      if (each.to != part.to && each.time != 0) continue;
      each = {part.to, each.time + part.time};
      return;
    }
    set_aside(all_[one], part);
  }

  /// `to` becomes the longer of the two. Gives how much longer that made it.
  std::uint64_t join(std::uint32_t from, std::uint32_t to) {
    const chain& other = all_[from];
    const chain& self = all_[to];
    const std::uint64_t gain = other.length > self.length ? other.length - self.length : 0;
    if (gain != 0) copy(from, to);
    return gain;
  }

  /// How many earlier parts it holds for all chains together.
  [[nodiscard]] std::size_t shared_parts() const { return earlier_.size(); }

private:
  static constexpr std::uint32_t none = ~0U;
  static constexpr std::size_t least_to_compact = 1U << 11U;

  struct chain {
    std::uint64_t length = 0;
    std::array<charged_time, 2> latest{};
    std::uint32_t earlier = none;
  };

  struct earlier_part {
    charged_time part;
    std::uint32_t before; ///< always a lower index
  };

  enum class use : std::uint8_t { dropped, passed_through, kept };

  void set_aside(chain& self, charged_time next);
  [[nodiscard]] std::vector<use> find_uses() const;
  void compact();

  std::vector<chain> all_;
  std::vector<earlier_part> earlier_;
  std::size_t compact_at_ = least_to_compact;
  trails* trails_ = nullptr;
};

} // namespace tscope::eventlog
