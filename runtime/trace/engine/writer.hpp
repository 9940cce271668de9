// Where a call's events go. Each call is written once, against what these two classes have in
// common.
#pragma once

#include "trace/engine/engine.hpp"

namespace tscope::trace {

/// The earliest time from `time` on that ThreadScope, which rounds up to microseconds, sorts after
/// `earlier`.
std::uint64_t in_later_microsecond(std::uint64_t time, std::uint64_t earlier);

/// Appends to the open chunk, which must have room. Nothing shows until `commit`.
class writer {
public:
  static constexpr bool logs = true;

  writer(engine& owner, std::uint64_t now)
      : engine_(&owner), chunk_(owner.open),
        mark_{chunk_->mark_bits.load(std::memory_order_relaxed)},
        time_(std::max(now, owner.shared.last_time.load(std::memory_order_relaxed))),
        at_(chunk_->events() + mark_.size()) {
    note_time();
  }

  /// For the fast path, which has loaded the mark, and checked it and the time.
  [[gnu::always_inline]] writer(engine& owner, chunk& open, mark state, std::uint64_t now)
      : engine_(&owner), chunk_(&open), mark_(state), time_(now),
        at_(open.events() + state.size_outside_gc()) {
    note_time();
  }

  template <eventlog::literal Name, class... Values>
  [[gnu::always_inline]] void put(const Values&... values) {
    advance_to(eventlog::encode<Name>(at_, time_, values...));
  }

  /// For an event that tells a recorder of a thread's life.
  template <eventlog::literal Name, class... Values> void put_notice(const Values&... values) {
    put<Name>(values...);
    channel& shared = engine_->shared;
    shared.notices_until.store(shared.position_at(mark_), std::memory_order_relaxed);
  }

  /// For events encoded by `encode(at, time)`.
  template <class Encoder> void put_encoded(Encoder encode) { advance_to(encode(at_, time_)); }

  /// Stamps what follows strictly later than an event that may be another engine's.
  void after(std::uint64_t earlier) {
    time_ = std::max(time_, earlier + 1);
    note_time();
  }
  void after_microsecond_of(std::uint64_t earlier) {
    time_ = in_later_microsecond(time_, earlier);
    note_time();
  }

  /// Keeps what comes next from being folded.
  void note_other_engine() {
    if (engine_->logged_grain != 0) put<"other_engine">();
  }

  /// Whether the log has the creation of a handle with this tag. If not, the event is left out.
  [[nodiscard, gnu::always_inline]] bool knows(std::uint32_t handle_log) const {
    if (handle_log == engine_->log) [[likely]]
      return true;
    if (handle_log == dropped_from(engine_->log))
      engine_->shared.lost.fetch_add(1, std::memory_order_relaxed);
    return false;
  }

  /// The tag for a handle created now.
  [[nodiscard]] std::uint32_t log() const { return engine_->log; }
  [[nodiscard]] std::uint64_t time() const { return time_; }
  mark& state() { return mark_; }

  /// The flusher's CPU read the coming lines last, and a store would wait for them. Of two calls
  /// that come in pairs, one does this for both.
  [[gnu::always_inline]] void prefetch() { __builtin_prefetch(at_ + 16 * cache_line, 1); }

  [[gnu::always_inline]] void commit() {
    chunk_->mark_bits.store(mark_.bits, std::memory_order_release);
  }

private:
  [[gnu::always_inline]] void note_time() {
    engine_->shared.last_time.store(time_, std::memory_order_relaxed);
  }

  [[gnu::always_inline]] void advance_to(char* end) {
    mark_.bits += static_cast<std::uint64_t>(end - at_);
    at_ = end;
  }

  engine* engine_;
  chunk* chunk_;
  mark mark_;
  std::uint64_t time_;
  char* at_;
};

/// Takes the events of an engine that is out of the log, and counts them if that is a loss.
class discarder {
public:
  static constexpr bool logs = false;

  explicit discarder(engine& owner) : engine_(&owner), is_loss_(owner.is_dropping) {}

  template <eventlog::literal Name, class... Values> void put(const Values&... /*values*/) {
    if (is_loss_) engine_->shared.lost.fetch_add(1, std::memory_order_relaxed);
  }

  template <eventlog::literal Name, class... Values> void put_notice(const Values&... /*values*/) {}

  void note_other_engine() {}
  void after(std::uint64_t /*earlier*/) {}
  void after_microsecond_of(std::uint64_t /*earlier*/) {}

  [[nodiscard]] bool knows(std::uint32_t handle_log) const {
    return handle_log == engine_->log || handle_log == dropped_from(engine_->log);
  }

  [[nodiscard]] std::uint32_t log() const { return is_loss_ ? dropped_from(engine_->log) : 0; }
  [[nodiscard]] static std::uint64_t time() { return 0; }
  mark& state() { return unused_; }

private:
  engine* engine_;
  bool is_loss_;
  mark unused_;
};

} // namespace tscope::trace
