// A work-stealing deque whose owner needs no fence. tests/runtime/spark_deque.pml checks the
// protocol.
//
// The sparks are those from the top up to `bottom`. The oldest few are shared, and the others are
// hidden. One word, `ends`, has the top and the number of shared sparks, and every change of it
// is a compare-and-swap. So each shared spark is taken once, by a thief or by the owner.
//
// The owner pushes and pops a hidden spark by storing `bottom` and then reading `ends`. If that
// shows anything but a full set of shared sparks below its own, it goes the slow way, and shares
// more.
//
// An owner in a long leaf shares nothing. A thief then writes a claim in `ends`, makes every
// thread fence, and reads `bottom`. Either the owner stored `bottom` before that fence, and the
// thief sees it, or the owner reads `ends` after it, and sees the claim. So the thief may share in
// the owner's place, by a swap that fails if the owner has come by and removed the claim. The
// next claim has another top, since all that is shared must be stolen first.
//
// The owner hides a spark only under `may_hide`, and only those two clear that, each knowing
// `bottom`. So `ends` alone tells a sleeper that there is no spark.
#pragma once

#include "support/futex.hpp"

#include <tscope/detail/fork_join.hpp>

#include <algorithm>
#include <bit>

namespace tscope::detail {

class spark_deque : public fork_stack {
public:
  static constexpr std::uint32_t capacity = 4096;
  /// Few forks of a recursion have less than this many sparks above them.
  static constexpr std::uint32_t usually_shared = 4;

  static_assert(capacity == usually_shared + most_hidden);
  static_assert(slot_count > capacity, "a push looks for room only afterwards");

  /// Without `fence_all_threads`, share all `capacity`.
  explicit spark_deque(std::uint32_t most_shared) : most_shared_(most_shared) {
    ends = packed({0, 0, false, false});
  }

  // The owner's.

  /// False if there was no room, and the spark has been taken out again.
  bool finish_push();
  /// False if the deque was empty.
  bool finish_pop();

  spark* pop() {
    const std::uint32_t newest = newest_index();
    spark* const taken = at(newest);
    return start_pop(newest) || finish_pop() ? taken : nullptr;
  }

  /// Grows by one with each push, and falls with each pop but that of the last spark.
  [[nodiscard]] std::uint32_t own_end() const { return bottom.load(std::memory_order_relaxed); }

  // Anyone's.

  /// Null if nothing is shared, or another engine was quicker.
  spark* steal();

  /// Shares in the owner's place, which takes microseconds.
  void force_sharing();

  [[nodiscard]] bool has_shared() const { return load_ends().shared != 0; }
  /// A claim counts as none, since its thief is awake and will look again.
  [[nodiscard]] bool may_have_sparks() const {
    const split now = load_ends();
    return now.shared != 0 || (now.may_hide && !now.is_claimed);
  }

  /// Exact only for the owner, or while that sleeps.
  [[nodiscard]] std::uint32_t size() const {
    return count_between(load_ends().top, bottom.load(std::memory_order_acquire));
  }

private:
  /// Indices wrap round.
  struct split {
    std::uint32_t top = 0;
    std::uint32_t shared = 0;
    bool may_hide = false;
    bool is_claimed = false;
  };

  /// The low half of the word is the first index that the owner may use with no more ado. While
  /// there is none, it is this far from the top.
  static constexpr std::uint32_t out_of_reach = 1U << 30U;

  [[nodiscard]] static std::uint32_t distance_to_hidden(const split& state) {
    return state.may_hide && state.shared == usually_shared ? usually_shared : out_of_reach;
  }
  [[nodiscard]] static std::uint64_t packed(const split& state) {
    const std::uint32_t high =
        state.shared << 2U | (state.may_hide ? 1U : 0U) | (state.is_claimed ? 2U : 0U);
    return std::uint64_t{high} << 32U | (state.top + distance_to_hidden(state));
  }
  [[nodiscard]] static split unpacked(std::uint64_t word) {
    const auto high = static_cast<std::uint32_t>(word >> 32U);
    split state{.shared = high >> 2U, .may_hide = (high & 1U) != 0, .is_claimed = (high & 2U) != 0};
    state.top = static_cast<std::uint32_t>(word) - distance_to_hidden(state);
    return state;
  }

  /// The bottom is below the top while the owner tries to pop from an empty deque.
  static std::uint32_t count_between(std::uint32_t top, std::uint32_t end) {
    return static_cast<std::uint32_t>(std::max(std::bit_cast<std::int32_t>(end - top), 0));
  }

  /// These two are seq_cst, for the sake of sleepers: see idle_engines.hpp.
  [[nodiscard]] split load_ends() const { return unpacked(ends.load()); }
  bool swap_ends(const split& seen, const split& next) {
    std::uint64_t expected = packed(seen);
    return ends.compare_exchange_strong(expected, packed(next));
  }
  [[nodiscard]] split sharing(std::uint32_t top, std::uint32_t end) const;

  std::uint32_t most_shared_;
};

} // namespace tscope::detail
