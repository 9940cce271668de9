#include "recorder/ring_copy.hpp"

#include "trace/fold/own_events.hpp"

namespace tscope::recorder {
namespace {

using namespace trace;

/// The first turn whose chunk the engine has not begun to overwrite.
std::uint64_t oldest_turn(const channel& ring) {
  const std::uint64_t begun = ring.turns_begun;
  return begun - std::min<std::uint64_t>(begun, tracer.wanted.chunk_count);
}

/// Copies what is new in the chunk of `copy.turn`. False if the engine has overwritten it.
bool copy_chunk(channel& ring, ring_copy::engine& copy) {
  chunk& source = *ring.chunk_at(static_cast<std::uint8_t>(copy.turn % tracer.wanted.chunk_count));
  const mark published{source.mark_bits.load(std::memory_order_acquire)};
  const std::uint64_t lost_before = source.lost_before;
  // Only the first chunk needs what the engine says again at the start of each.
  const std::uint32_t start =
      copy.blocks.empty() ? copy.copied : std::max(copy.copied, source.reminders_size);
  const std::uint32_t end =
      std::min(published.size(), tracer.wanted.chunk_size - std::uint32_t{sizeof(chunk)});
  const std::uint64_t last_time =
      published.has(mark::sealed) ? source.end_time : ring.last_time.load();
  std::string block;
  if (start < end) block.append(source.events() + start, end - start);
  std::atomic_thread_fence(std::memory_order_acquire);
  if (copy.turn < oldest_turn(ring)) return false;
  if (start >= end) return true;

  if (copy.blocks.empty()) {
    copy.first_time = time_at(block.data());
    copy.lost_before = lost_before;
  }
  copy.blocks.push_back(std::move(block));
  copy.state = published;
  copy.last_time = last_time;
  copy.copied = end;
  return true;
}

/// Oldest first, since copying is mostly faster than the engine that comes behind it.
void catch_up(ring_copy::engine& copy) {
  channel& ring = *channels[copy.number];
  std::uint64_t lead = 0;
  for (std::uint64_t done = ring.turns_done; copy.turn < done; ++tracer.progress) {
    if (!copy_chunk(ring, copy)) {
      // Each time that the engine overtakes the copy, that starts again further ahead of it.
      const std::uint64_t oldest = oldest_turn(ring);
      done = ring.turns_done;
      copy = {.number = copy.number,
              .blocks = {},
              .state = {},
              .has_wrapped = true,
              .turn = std::min(oldest + lead, done - 1)};
      lead = std::min<std::uint64_t>(2 * lead + 1, max_chunks);
    } else if (copy.turn + 1 == done) {
      return;
    } else {
      ++copy.turn;
      copy.copied = 0;
    }
  }
}

} // namespace

ring_copy copy_rings() {
  ring_copy copy;
  const auto sweep = [&copy] {
    for (std::uint16_t number = 0; number < max_engines; ++number) {
      if (channels[number] == nullptr) continue;
      auto known = std::ranges::find(copy.engines, number, &ring_copy::engine::number);
      if (known == copy.engines.end())
        known = copy.engines.insert(known, {.number = number, .blocks = {}, .state = {}});
      catch_up(*known);
      if (known->has_wrapped) copy.from = std::max(copy.from, known->first_time + 1);
    }
  };
  // Engines are copied one after another, so it takes a second sweep to bring all to one time. An
  // engine that laps the copy meanwhile can leave no time that all have.
  sweep();
  for (int attempt = 0; attempt < 8 && copy.to <= copy.from; ++attempt) {
    copy.to = tracer.now();
    sweep();
  }
  copy.from = std::min(copy.from, copy.to - 1);
  return copy;
}

} // namespace tscope::recorder
