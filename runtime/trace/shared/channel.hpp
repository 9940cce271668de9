// One engine's buffer: all that the engine and the flusher share.
//
// The engine takes its chunks in turn, and counts a turn as done before it writes any event there.
// So whoever reads can always see the chunk being filled. The engine only appends, and the reader
// reads only below the chunk's `mark`. The engine seals a chunk only once it has the next, so it
// always has room for closing events.
//
// The engine takes a chunk again only once its last turn has been read. In a flight recorder it
// does not wait for that. A reader then copies a chunk, and asks `turns_begun` whether the engine
// has come round to it meanwhile.
#pragma once

#include "sampler/sample_ring.hpp"
#include "trace/shared/call_note.hpp"
#include "trace/shared/held_forks.hpp"
#include "trace/shared/settings.hpp"
#include "trace/shared/spark_ledger.hpp"
#include "trace/shared/spin_notes.hpp"

#include <optional>

namespace tscope::trace {

/// Where a chunk's events end, and the state that they leave the engine in. Being one word, it is
/// published by one store, and whoever closes the log knows what is still open.
struct mark {
  static constexpr std::uint64_t size_mask = (1U << 28U) - 1;
  static constexpr std::uint64_t sealed = 1U << 28U;
  static constexpr std::uint64_t in_gc = 1U << 29U;
  static constexpr std::uint64_t engine_exists = 1U << 30U;

  std::uint64_t bits = 0;

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(bits & size_mask); }
  /// The same for an engine that exists, as an offset that an address can have for nothing.
  [[nodiscard]] std::ptrdiff_t size_outside_gc() const {
    return static_cast<std::ptrdiff_t>((bits & 0xffffffffU) - engine_exists);
  }
  [[nodiscard]] std::uint32_t running_context() const {
    return static_cast<std::uint32_t>(bits >> 32U);
  }
  [[nodiscard]] bool has(std::uint64_t flag) const { return (bits & flag) != 0; }

  void set(std::uint64_t flag, bool on) { bits = on ? bits | flag : bits & ~flag; }
  void set_running_context(std::uint32_t number) {
    bits = std::uint64_t{number} << 32U | static_cast<std::uint32_t>(bits);
  }
};

/// The header of a chunk. Its events follow.
struct alignas(cache_line) chunk {
  /// The engine stores with release after the events, and the flusher loads with acquire.
  std::atomic<std::uint64_t> mark_bits{0};
  std::uint64_t end_time = 0;       ///< set before the seal
  std::uint64_t lost_before = 0;    ///< `channel::lost` when the chunk was opened
  std::uint32_t log = 0;            ///< the tag of the log that the events are for
  std::uint32_t reminders_size = 0; ///< at the start of its events; set before their mark

  char* events() { return reinterpret_cast<char*>(this + 1); }
};

/// Between a count and the bytes that it stands for, where a reader copies those without a lock and
/// then reads the count again. ThreadSanitizer knows no fences.
inline void fence_for_copies([[maybe_unused]] std::memory_order order) {
#ifndef __SANITIZE_THREAD__
  std::atomic_thread_fence(order);
#endif
}

/// Lets the flusher write the `held_forks` of an engine that has fallen silent. They are final once
/// no call is under way and the engine's deadline has passed, since its next call takes the slow
/// exit. That appends the very same bytes, which the flusher then counts as written.
struct fork_hold {
  /// Where they will go in the buffer, as in `channel::notices_until`. It is stored last.
  std::atomic<std::uint64_t> position{0};
  /// Long enough after that deadline for all earlier stores to show.
  std::atomic<std::uint64_t> final_at{0};
  /// Set before the clock is read.
  std::atomic<bool> is_in_call{false};
};

inline constexpr std::uint32_t counter_slots = 1024;
using counter_array = std::array<std::uint64_t, counter_slots>;

/// The header of a buffer. Its chunks follow, and then its samples if those are wanted.
struct alignas(cache_line) channel {
  /// The time until which the engine may go on its fast path. The engine sets it and then reads the
  /// session's phase. Whoever changes the phase then zeroes it. All four are seq_cst, so the engine
  /// sees the new phase either now or at its next event.
  std::atomic<std::uint64_t> deadline{0};
  /// The engine's latest timestamp, stored before the mark.
  std::atomic<std::uint64_t> last_time{0};
  /// The tag of the log that `last_time` is of, stored after it.
  std::atomic<std::uint32_t> log{0};
  spark_ledger sparks;

  /// Events dropped, ever. The engine adds, also from signal handlers.
  alignas(cache_line) std::atomic<std::uint64_t> lost{0};
  /// The kernel's id of the thread that is this engine, or 0.
  std::atomic<pid_t> thread{0};
  /// 1 while the engine waits for a chunk. The flusher clears it after it has read a turn.
  futex_word starved{0};
  /// How many chunks the engine has begun to open, and has opened. Both are seq_cst.
  std::atomic<std::uint64_t> turns_begun{0};
  std::atomic<std::uint64_t> turns_done{0};
  /// The turn and size that the chunk had after the last event that tells of a thread's life. It
  /// is stored before that event's mark. A recorder need not search for such events beyond it.
  std::atomic<std::uint64_t> notices_until{0};

  alignas(cache_line) call_note call;
  alignas(cache_line) fork_hold hold;

  /// The reader stores it once it has no more use for the chunks of that many turns.
  alignas(cache_line) std::atomic<std::uint64_t> turns_read{0};

  alignas(cache_line) spin_notes spins; // NOLINT(*-member-init): as below

  /// The engine adds, and the flusher reads.
  alignas(cache_line) counter_array counts; // NOLINT(*-member-init): fresh pages stay untouched

  held_forks forks; // NOLINT(*-member-init): as above

  /// As in `notices_until`.
  static std::uint64_t position_of(std::uint64_t turn, std::uint32_t size) {
    return turn * (mark::size_mask + 1) + size;
  }

  /// For the engine itself.
  [[nodiscard]] std::uint64_t position_at(mark end) const {
    return position_of(turns_done.load(std::memory_order_relaxed) - 1, end.size());
  }

  static std::size_t size_with_chunks(const settings& wanted) {
    return sizeof(channel) + std::size_t{wanted.chunk_count} * wanted.chunk_size +
           (wanted.sample_hz != 0 ? sizeof(sampler::sample_ring) : 0);
  }

  sampler::sample_ring& samples(const settings& wanted) {
    return *reinterpret_cast<sampler::sample_ring*>(after_chunks(wanted.chunk_count, wanted));
  }

  chunk& chunk_of(std::uint64_t turn, const settings& wanted) {
    return *reinterpret_cast<chunk*>(after_chunks(turn % wanted.chunk_count, wanted));
  }

private:
  char* after_chunks(std::size_t count, const settings& wanted) {
    return reinterpret_cast<char*>(this + 1) + count * wanted.chunk_size;
  }
};

} // namespace tscope::trace
