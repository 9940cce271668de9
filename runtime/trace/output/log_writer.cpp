#include "trace/output/log_writer.hpp"

#include "trace/fold/own_events.hpp"
#include "trace/output/preamble.hpp"
#include "trace/shared/closing_events.hpp"

namespace tscope::trace {

using eventlog::encode;
using eventlog::no_engine;

bool log_writer::begin(const log_sources& sources, log_sink& sink) {
  sources_ = sources;
  sink_ = &sink;
  for (std::uint16_t number = 0; number < max_engines; ++number) {
    if (const channel* source = channel_of(number); source != nullptr) {
      cursors_[number].state = {};
      cursors_[number].lost_written = source->lost;
      cursors_[number].turn = source->turns_read;
      cursors_[number].written = 0;
    }
  }
  lost_without_engine_written_ = state().lost_without_engine;
  lost_total_ = 0;
  counters_.begin(sources);
  folders_.forget_all();
  sums_.forget();
  batch_.clear();

  char* const start = scratch_.data();
  scratch_used_ = static_cast<std::size_t>(
      eventlog::encode_header(start, eventlog::own_declarations()) - start);
  batch_.add({start, scratch_used_});
  add_own_block(no_engine, 0, [this](char* at, std::uint64_t time) {
    return encode_preamble(at, time, state());
  });
  taken_ = {};
  gather_accounts();
  // A process that is killed at once still leaves a log.
  return !sink.can_replace_end() || write_batch(state().now());
}

void log_writer::disown() {
  // Pages that were never written stay untouched.
  if (std::ranges::any_of(cursors_, [](const cursor& each) {
        return each.state.bits != 0 || each.lost_written != 0 || each.turn != 0;
      }))
    cursors_ = {};
  batch_.clear();
  drained_count_ = block_count_ = scratch_used_ = 0;
}

bool log_writer::write_pass(std::uint64_t now, bool is_flush) {
  return write_published(now, is_flush ? pass::flush : pass::usual) && write_batch(now);
}

void log_writer::await_held_forks() {
  for (std::uint16_t number = 0; number < max_engines; ++number)
    if (const channel* source = channel_of(number))
      cursors_[number].awaited = source->log == state().log ? source->hold.position.load() : 0;
}

bool log_writer::awaits_held_forks() const {
  return std::ranges::any_of(cursors_, [](const cursor& each) {
    return each.awaited != 0 && channel::position_of(each.turn, each.written) <= each.awaited;
  });
}

bool log_writer::write_last_pass(std::string_view reason, bool is_paused, std::uint64_t now) {
  if (!write_published(now, pass::last)) return false;

  if (sums_.cut()) add_sums(now, true);
  const std::uint64_t stop_time = is_paused ? state().paused_at.load() : now;
  std::uint64_t end = now;
  for (std::uint16_t number = 0; number < max_engines; ++number)
    if (const channel* source = channel_of(number))
      end = std::max(end, add_engine_end(number, *source, stop_time));
  add_loss(no_engine, end, state().lost_without_engine, lost_without_engine_written_);
  add_own_block(no_engine, end, [&](char* at, std::uint64_t time) {
    return encode_postamble(at, time, state(), reason);
  });
  batch_.add(eventlog::end_marker);
  return send(0);
}

/// Gathers what all engines had published at one moment, so that no effect comes without its cause.
/// Readers see none of it before the last batch, which is left to the caller.
bool log_writer::write_published(std::uint64_t now, pass kind) {
  const bool is_flush = kind != pass::usual;
  gather_accounts();
  std::uint64_t most_chunks = 0;
  for (std::uint16_t number = 0; number < max_engines; ++number) {
    channel* source = channel_of(number);
    if (source == nullptr) continue;
    cursor& place = cursors_[number];
    place.end_turn = source->turns_done;
    if (place.end_turn == place.turn) continue;
    place.end_mark = {source->chunk_of(place.end_turn - 1, state().wanted)
                          .mark_bits.load(std::memory_order_acquire)};
    most_chunks = std::max(place.end_turn - place.turn, most_chunks);
  }
  for (; most_chunks != 0; --most_chunks)
    if (!gather_from_each([this](auto number, channel& source) { return gather(number, source); }))
      return false;
  if (state().grain != 0 && !gather_from_each([&](auto number, channel& source) {
        return gather_held_forks(number, source, kind);
      }))
    return false;
  for (std::uint16_t number = 0; number < max_engines; ++number)
    while (!flush_folder(number, is_flush ? ~std::uint64_t{0} : now))
      if (!send(std::nullopt)) return false;
  if (sums_.cut() && !is_flush) return true;
  counters_.take();
  gather_names();
  add_own_block(no_engine, now, [this](char* at, std::uint64_t time) {
    return counters_.encode_changes(at, time);
  });
  return true;
}

template <class Step> bool log_writer::gather_from_each(Step step) {
  for (std::uint16_t number = 0; number < max_engines; ++number)
    if (channel* source = channel_of(number))
      while (!add_taken(number) || !step(number, *source))
        if (!send(std::nullopt)) return false;
  return true;
}

bool log_writer::is_batch_full() const {
  return block_count_ >= max_blocks || drained_count_ == max_blocks ||
         batch_.size() >= full_batch_size;
}

/// Takes what is new in one chunk. False if the batch filled up first.
bool log_writer::gather(std::uint16_t number, channel& source) {
  cursor& place = cursors_[number];
  if (place.turn >= place.end_turn) return true;
  if (is_batch_full()) return false;
  chunk& current = source.chunk_of(place.turn, state().wanted);
  // The engine opens a chunk only after it has sealed the one before.
  const mark published = place.turn + 1 == place.end_turn
                             ? place.end_mark
                             : mark{current.mark_bits.load(std::memory_order_acquire)};
  if (current.log == state().log && published.size() > place.written) {
    take_events(number, source, current.events() + place.written, published);
    if (!add_taken(number)) return false;
  }
  if (!published.has(mark::sealed)) return true;
  place.sealed_at = current.end_time;
  drained_[drained_count_++] = &source;
  ++place.turn;
  place.written = 0;
  if (!borrows_chunks_) return_chunks();
  return true;
}

/// Likewise. At the log's end they are as final as they will get.
bool log_writer::gather_held_forks(std::uint16_t number, channel& source, pass kind) {
  cursor& place = cursors_[number];
  const chunk& current = source.chunk_of(place.turn, state().wanted);
  const fork_hold& hold = source.hold;
  if (place.turn >= place.end_turn || current.log != state().log ||
      hold.position != channel::position_of(place.turn, place.written))
    return true;
  const std::uint64_t final_at = hold.final_at;
  if (kind != pass::last && (state().now() < final_at || hold.is_in_call)) return true;
  if (is_batch_full()) return false;
  held_forks& forks = *new (copy_of_forks_.data()) held_forks;
  forks.copy_from(source.forks);
  fence_for_copies(std::memory_order_acquire);
  const bool has_gone_on = current.mark_bits != place.end_mark.bits || hold.final_at != final_at;
  if ((kind != pass::last && has_gone_on) || !folders_.prepare(number, place.state)) return true;
  place.awaited = 0;
  char* const events = held_events_.data();
  const auto size = static_cast<std::uint64_t>(forks.encode(events, number) - events);
  if (size != 0) take_events(number, source, events, {place.end_mark.bits + size});
  return add_taken(number);
}

/// Those of the chunk being read that come before `published`, and are at `first`.
void log_writer::take_events(std::uint16_t number, channel& source, const char* first,
                             mark published) {
  cursor& place = cursors_[number];
  const chunk& current = source.chunk_of(place.turn, state().wanted);
  std::string_view events(first, published.size() - place.written);
  const std::uint64_t start = time_at(first);
  if (sums_.cut()) events = sums_.take(place.summed, events);
  gather_names();
  taken_ = {events,
            published.has(mark::sealed) ? current.end_time
                                        : source.last_time.load(std::memory_order_relaxed),
            state().grain != 0 && folders_.prepare(number, place.state)};
  // A folder may yet write events from before this chunk, and an engine's times never go back.
  const std::uint64_t folded_until = taken_.is_folded ? folders_.written_until(number) : 0;
  if (place.written == 0 && !sums_.cut())
    add_loss(number, folded_until != 0 ? folded_until : start, current.lost_before,
             place.lost_written);
  place.written = published.size();
  place.state = sums_.cut() ? place.summed.written : published;
}

/// False if only some had room.
bool log_writer::add_taken(std::uint16_t number) {
  if (taken_.events.empty()) return true;
  borrows_chunks_ = borrows_chunks_ || !taken_.is_folded;
  if (!taken_.is_folded)
    add_block(number, std::exchange(taken_.events, {}), taken_.end_time);
  else if (const std::string_view kept = folders_.fold(number, taken_.events); !kept.empty())
    add_block(number, kept, folders_.written_until(number));
  return taken_.events.empty();
}

/// False if there is no room.
bool log_writer::flush_folder(std::uint16_t number, std::uint64_t now) {
  const auto held = block_count_ < max_blocks ? folders_.flush(number, now) : std::nullopt;
  if (held && !held->empty()) add_block(number, *held, folders_.written_until(number));
  return held.has_value();
}

/// Called after loading a mark, this has every name that the events below the mark use.
void log_writer::gather_names() {
  const std::string_view fresh = sources_.definitions->take_new();
  if (!fresh.empty()) add_block(no_engine, fresh, state().now());
}

void log_writer::gather_accounts() {
  const std::string_view fresh =
      sources_.kernel != nullptr ? sources_.kernel->take_accounts() : std::string_view();
  if (!fresh.empty()) add_block(no_engine, fresh, state().now());
}

void log_writer::add_block(std::uint16_t number, std::string_view events, std::uint64_t end_time) {
  char* const marker = scratch_.data() + scratch_used_;
  eventlog::encode_block_marker(marker, number, time_at(events.data()), end_time, events.size());
  scratch_used_ += eventlog::block_marker_size;
  batch_.add({marker, eventlog::block_marker_size});
  batch_.add(events);
  ++block_count_;
}

template <class Encoder>
void log_writer::add_own_block(std::uint16_t number, std::uint64_t time, Encoder encode) {
  char* const marker = scratch_.data() + scratch_used_;
  char* const events = marker + eventlog::block_marker_size;
  const auto size = static_cast<std::size_t>(encode(events, time) - events);
  if (size == 0) return;
  eventlog::encode_block_marker(marker, number, time, time, size);
  scratch_used_ += eventlog::block_marker_size + size;
  batch_.add({marker, eventlog::block_marker_size + size});
  ++block_count_;
}

void log_writer::add_loss(std::uint16_t number, std::uint64_t time, std::uint64_t lost,
                          std::uint64_t& written) {
  if (lost <= written) return;
  const std::uint64_t count = lost - std::exchange(written, lost);
  lost_total_ += count;
  add_own_block(number, time, [count](char* at, std::uint64_t when) {
    return encode<"events_lost">(at, when, count);
  });
}

/// No earlier than `now`, nor than any event of the engine.
std::uint64_t log_writer::time_after_all(std::uint16_t number, const channel& source,
                                         std::uint64_t now) const {
  if (const auto cut = sums_.cut()) return *cut;
  // An engine with nothing in this log has the last time of an earlier one.
  if (cursors_[number].state.bits == 0) return now;
  return std::max(now, source.last_time.load(std::memory_order_relaxed));
}

/// Gives its time.
std::uint64_t log_writer::add_engine_end(std::uint16_t number, const channel& source,
                                         std::uint64_t now) {
  const cursor& place = cursors_[number];
  const std::uint64_t end = time_after_all(number, source, now);
  const std::uint64_t lost = source.lost - place.lost_written;
  lost_total_ += lost;
  add_own_block(number, end, [&](char* at, std::uint64_t time) {
    if (lost != 0) at = encode<"events_lost">(at, time, lost);
    at = encode_activity_end(at, time, place.state);
    return place.state.has(mark::engine_exists)
               ? encode_engine_end(at, time, number, source.sparks, state().wanted)
               : at;
  });
  return end;
}

/// Engines are gathered one after another. So a context may have stopped here since, and the batch
/// may already have it running elsewhere. Its run here then ends before all that is not gathered.
void log_writer::add_provisional_stop(std::uint16_t number, channel& source, std::uint64_t now) {
  if (const auto part = folders_.behind(number)) {
    add_own_block(number, part->until, [&](char* at, std::uint64_t time) {
      return encode_activity_end(at, time, part->state);
    });
    return;
  }
  const cursor& place = cursors_[number];
  if (!place.is_active()) return;
  std::uint64_t end = sums_.cut().value_or(place.sealed_at);
  if (place.turn != source.turns_done && !sums_.cut()) {
    end = time_after_all(number, source, now);
    chunk& current = source.chunk_of(place.turn, state().wanted);
    const mark published{current.mark_bits.load(std::memory_order_acquire)};
    if (published.size() > place.written)
      end = time_at(current.events() + place.written);
    else if (published.has(mark::sealed))
      end = current.end_time;
  }
  add_own_block(number, end, [&](char* at, std::uint64_t time) {
    return encode_activity_end(at, time, place.state);
  });
}

bool log_writer::write_batch(std::uint64_t now) {
  const std::size_t lasting_size = batch_.size();
  const bool is_active = std::ranges::any_of(cursors_, &cursor::is_active);
  if (sink_->can_replace_end() && (lasting_size != 0 || is_active || has_unseen_)) {
    add_own_block(no_engine, now,
                  [](char* at, std::uint64_t time) { return encode<"log_unfinished">(at, time); });
    for (std::uint16_t number = 0; number < max_engines; ++number)
      if (channel* source = channel_of(number)) add_provisional_stop(number, *source, now);
    batch_.add(eventlog::end_marker);
  }
  return send(batch_.size() - lasting_size);
}

/// Without a size, more of the pass is to come.
bool log_writer::send(std::optional<std::size_t> provisional_size) {
  const bool is_written = batch_.size() == 0 || sink_->append(batch_, provisional_size);
  has_unseen_ = !provisional_size;
  if (is_written) ++state().progress;
  batch_.clear();
  block_count_ = scratch_used_ = 0;
  borrows_chunks_ = false;
  folders_.reuse_room();
  return_chunks();
  return is_written;
}

void log_writer::return_chunks() {
  const auto drained = std::span(drained_).first(std::exchange(drained_count_, 0));
  for (channel* owner : drained) ++owner->turns_read;
  for (channel* owner : drained)
    if (owner->starved.exchange(0) != 0) shared_futex_wake_all(&owner->starved);
}

void log_writer::add_sums(std::uint64_t now, bool with_waits) {
  for (cursor& place : cursors_) sums_.advance(place.summed, now);
  gather_names();
  add_own_block(no_engine, now,
                [&](char* at, std::uint64_t time) { return sums_.encode(at, time, with_waits); });
}

void log_writer::begin_sums(std::uint64_t now, std::uint64_t limit) {
  sums_.begin(now);
  for (cursor& place : cursors_) place.summed = sums_.start_engine(place.state);
  add_own_block(no_engine, now, [limit](char* at, std::uint64_t time) {
    return encode<"detail_off">(at, time, limit);
  });
}

} // namespace tscope::trace
