// Forks inside one another, with no other call between them. They are most of the largest logs, so
// an engine folds them itself, before they reach its buffer.
//
// It holds the forks that are open, and sums those that it joins within the grain. Any other call
// first writes all that out, for the engine's `folder` to go on with.
#pragma once

#include "format/encoder.hpp"
#include "trace/shared/duration_sums.hpp"

#include <atomic>
#include <memory>

namespace tscope::trace {

/// The payload of `folded_forks`.
struct fork_sums {
  std::uint32_t site = 0;
  std::uint64_t as_spark = 0;
  std::uint64_t own_work = 0;
  duration_sums conjunctions;
  duration_sums conjuncts;
  outermost_sums outermost;
  histogram<0> conjunct_sizes;
};

/// Nothing is set before `begin`, so the pages of an engine that does not fold stay untouched.
class held_forks {
  static constexpr std::size_t max_calls = 64;
  static constexpr std::size_t max_sites = 8;

public:
  /// Of what `encode` writes.
  static constexpr std::size_t max_size =
      max_sites * (eventlog::size_of<"folded_forks"> + sizeof(fork_sums)) +
      max_calls * eventlog::size_of<"conjunction_begin", "spark_create", "conjunction_spark",
                                    "folded_stretch">;

  void begin(std::uint64_t time) {
    joined_at_ = time;
    calls_[0].begin(0, time);
    publish(last_, std::size_t{0});
    for (std::uint64_t& key : site_keys_) publish(key, std::uint64_t{0});
  }

  /// Unless its slot is taken.
  void add(std::uint32_t site) {
    std::uint64_t& key = site_keys_[site % max_sites];
    if (key != 0) return;
    (new (&slot_of(site)) site_slot)->sums.site = site;
    publish(key, std::uint64_t{site} + 1);
  }

  /// For a fork and its taking back.
  [[nodiscard, gnu::always_inline]] bool has_room_for(std::uint32_t site) const {
    return last_ + 2 < max_calls && site_keys_[site % max_sites] == std::uint64_t{site} + 1;
  }

  [[nodiscard, gnu::always_inline]] bool can_take_back(std::uint64_t id,
                                                       std::uint32_t spark) const {
    return calls_[last_].key == id && calls_[last_].spark == spark;
  }

  [[nodiscard, gnu::always_inline]] bool can_join(std::uint64_t id) const {
    return calls_[last_].key == ~id;
  }

  [[gnu::always_inline]] void fork(std::uint64_t id, std::uint32_t site, std::uint32_t spark,
                                   std::uint64_t time) {
    call& forked = calls_[last_ + 1];
    forked.begin(id, time);
    forked.site = site;
    forked.spark = spark;
    ++slot_of(site).open;
    publish(last_, last_ + 1);
  }

  [[gnu::always_inline]] void take_back(std::uint64_t id, std::uint64_t time) {
    calls_[last_ + 1].begin(~id, time);
    publish(last_, last_ + 1);
  }

  [[gnu::always_inline]] void join(std::uint64_t time) {
    const call& taken = calls_[last_];
    const call& forked = calls_[last_ - 1];
    call& around = calls_[last_ - 2];
    publish(last_, last_ - 2);
    const std::uint64_t first = taken.time - forked.time;
    const std::uint64_t second = time - taken.time;
    const std::uint64_t duration = first + second;
    const std::uint64_t span = std::max(first - forked.off_path, second - taken.off_path);
    joined_at_ = time;
    around.folded += duration;
    around.off_path += duration - span;
    around.folded_site = forked.site;

    site_slot& site = slot_of(forked.site);
    site.sums.own_work += duration - forked.folded - taken.folded;
    if (--site.open == 0) site.sums.outermost.include({1, duration, duration, span});
    const std::uint32_t count = site.recent_count + 1;
    site.recent[count - 1] = {static_cast<std::uint32_t>(first),
                              static_cast<std::uint32_t>(second)};
    publish(site.recent_count, count);
    if (count == site.recent.size()) [[unlikely]]
      site.sum_recent();
  }

  /// Of the fork that can be joined.
  [[nodiscard, gnu::always_inline]] std::uint64_t forked_at() const {
    return calls_[last_ - 1].time;
  }

  /// Writes the sums, and then the open calls with a stretch for what is folded after each. The
  /// events are valid even if a signal has struck in the middle of a call.
  char* encode(char* at, std::uint16_t engine) const;

  /// For another thread than the engine's.
  void copy_from(held_forks& other);

private:
  /// A fork or a taking back, and the forks that have been folded since.
  struct alignas(64) call {
    std::uint64_t key; ///< its conjunction, which is inverted for a taking back
    std::uint64_t time;
    std::uint64_t folded;
    std::uint64_t off_path; ///< their work less their span
    std::uint32_t site;
    std::uint32_t spark;
    std::uint32_t folded_site;

    [[gnu::always_inline]] void begin(std::uint64_t its_key, std::uint64_t now) {
      key = its_key;
      time = now;
      folded = off_path = 0;
    }
  };

  struct site_slot {
    std::uint32_t open = 0;
    std::uint32_t recent_count = 0;
    fork_sums sums;
    /// The times of two conjuncts. Many are summed at once, since the next reading of the clock
    /// would wait for all that depends on this one.
    std::array<std::array<std::uint32_t, 2>, 64> recent;

    void sum_recent();
  };

  [[gnu::always_inline]] site_slot& slot_of(std::uint32_t site) {
    return slots_[site % max_sites].sums;
  }
  /// After what it counts, since the log can end at any instruction.
  template <class Count> [[gnu::always_inline]] static void publish(Count& count, Count value) {
    std::atomic_ref(count).store(value, std::memory_order_release);
  }

  std::size_t last_;
  std::array<std::uint64_t, max_sites> site_keys_; ///< plus 1, or 0 for a free slot
  std::uint64_t joined_at_;                        ///< the first of what those two count
  std::array<call, max_calls> calls_;              ///< the first stands for the beginning
  std::array<unset<site_slot>, max_sites> slots_;
};

} // namespace tscope::trace
