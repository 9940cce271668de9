// Who ends each wait: a waker, or the holder of a lock. Slices and edges both take that from here.
//
// A `Waker` is what its user notes of the moment at which a context woke another or released a
// lock. It has a `time`, and `is_known()`.
#pragma once

#include "model/id_map.hpp"
#include "model/run_states.hpp"

#include <algorithm>
#include <utility>

namespace tscope::eventlog::timeline {

template <class Waker> struct tracked_lock {
  /// Small, so that others can keep a plain table.
  std::uint32_t slot = 0;
  std::uint64_t id = 0;
  /// The last release of each side. One reader never holds up another.
  Waker by_writer{};
  Waker by_reader{};

  Waker& release_by(bool is_reader) { return is_reader ? by_reader : by_writer; }
  [[nodiscard]] const Waker& released() const {
    return by_reader.time > by_writer.time ? by_reader : by_writer;
  }
  [[nodiscard]] const Waker& released_for(bool is_reader) const {
    return is_reader ? by_writer : released();
  }
};

/// Whether the log has the other side of all the messages in a wait.
enum class matching : std::uint8_t { no_messages, whole, lacking };

template <class Waker> class wait_tracker {
public:
  using lock = tracked_lock<Waker>;

  struct wait {
    std::uint32_t context = 0;
    std::uint64_t from = 0;
    std::uint64_t lock_id = 0;
    /// The latest, which stays when the wait has ended, for another that takes it over.
    Waker woken{};
    evidence source = evidence::hook;
    bool is_open = false;
    bool is_woken = false;
    bool is_reader = false;
    matching messages = matching::no_messages;
  };

  struct ending {
    std::uint64_t from;
    /// Null if the log names nobody. It holds until the next call.
    const Waker* waker;
    const lock* awaited;
    bool has_timed_out;
    bool is_from_outside;
    evidence source;
    matching messages;
  };

  explicit wait_tracker(unsigned engines) : engines_(engines) {}

  void on(instant /*at*/, context_appeared appeared) {
    if (appeared.context->slot >= waits_.size()) waits_.resize(appeared.context->slot + 1);
    wait& fresh = waits_[appeared.context->slot];
    fresh = {.context = appeared.context->number, .woken = fresh.woken};
    fresh.woken.time = 0;
  }

  void on(instant at, wake_up_taken taken) {
    wait& other = waits_[taken.context->slot];
    engine& host = engines_[at.engine];
    host.taken = other.woken;
    if (!host.has_timed_out) other.is_woken = false;
  }

  void on(instant at, evidence_given given) { engines_[at.engine].next_source = given.source; }
  void on(instant at, wait_timed_out /*timed_out*/) { engines_[at.engine].has_timed_out = true; }
  void on(instant at, woken_from_outside /*woken*/) { engines_[at.engine].is_from_outside = true; }
  void on(instant at, lock_wanted wanted) { engines_[at.engine].last_lock = wanted.id; }
  void on(instant at, const holds_summed& sums) { engines_[at.engine].last_lock = sums.id; }

  /// For each stop. Null unless it begins a wait.
  [[gnu::always_inline]] const wait* stop(instant at, const run_context& context) {
    engine& host = engines_[at.engine];
    const evidence source = std::exchange(host.next_source, evidence::hook);
    if (!context.why.is_wait()) return nullptr;
    host.waiter = context.slot;
    const bool names_lock = context.why.is_lock() && context.why.detail != stop_detail::other_lock;
    wait& its = waits_[context.slot];
    // One by one, since a copy of the whole would wait for the stores to its parts.
    its.context = context.number;
    its.from = at.time;
    its.lock_id = names_lock ? host.last_lock : 0;
    its.source = source;
    its.is_open = true;
    its.is_woken = false;
    its.is_reader = context.why.is_reader();
    its.messages = matching::no_messages;
    return &its;
  }

  /// Where to note the waker, or null if this wake-up does not count. The first does, though a
  /// writer may need many reads before it has room.
  Waker* wake(instant at, wake_up_logged logged) {
    const evidence source = std::exchange(engines_[at.engine].next_source, evidence::hook);
    wait& its = waits_[logged.context->slot];
    const stop_reason why = logged.context->why;
    const bool replaces_earlier = logged.is_offer && why.status == stop_status::write;
    if (!its.is_open || (logged.is_offer && why.detail != stop_detail::own_pipe) ||
        (its.is_woken && !replaces_earlier))
      return nullptr;
    its.is_woken = true;
    its.source = source;
    return &its.woken;
  }

  /// For each post or end of a message. `other` is the last post by another, or null. Gives where
  /// to copy that, if it is the latest that the engine's wait was for.
  Waker* note_message(instant at, const Waker* other, bool is_lacking) {
    const std::uint32_t slot = engines_[at.engine].waiter;
    if (slot >= waits_.size() || !waits_[slot].is_open) return nullptr;
    wait& its = waits_[slot];
    its.messages = std::max(is_lacking ? matching::lacking : matching::whole, its.messages);
    if (other == nullptr || other->time <= (its.is_woken ? its.woken.time : its.from))
      return nullptr;
    its.is_woken = true;
    return &its.woken;
  }

  [[nodiscard]] const wait& of(const run_context& context) const { return waits_[context.slot]; }

  /// For a context whose wait is open, and which now runs or has gone.
  ending end(instant at, const run_context& context) {
    wait& its = waits_[context.slot];
    its.is_open = false;
    ending ended{its.from, nullptr, lock_with(its.lock_id), false, false, its.source, its.messages};
    taken_ = {};
    if (context.state == context_state::running) {
      taken_ = std::exchange(engines_[at.engine].taken, {});
      ended.has_timed_out = std::exchange(engines_[at.engine].has_timed_out, false);
      ended.is_from_outside = std::exchange(engines_[at.engine].is_from_outside, false);
    }
    const Waker& own = its.is_woken ? its.woken : taken_;
    // The release of a lock that processes share may be too brief to be in the log.
    const Waker& release =
        ended.awaited != nullptr ? ended.awaited->released_for(its.is_reader) : own;
    const Waker& waker = release.time >= its.from || !its.is_woken ? release : own;
    if (waker.is_known() && waker.time >= its.from) ended.waker = &waker;
    return ended;
  }

  /// Null for 0, and beyond the most that it follows.
  lock* lock_with(std::uint64_t id) {
    if (id == 0) return nullptr;
    lock* const found = locks_.size() < most_locks ? locks_.insert(id).first : locks_.find(id);
    if (found != nullptr) found->id = id;
    return found;
  }

  /// The one that the engine last wanted or summed.
  lock* last_lock_of(std::uint16_t number) { return lock_with(engines_[number].last_lock); }

  template <class Archive> void save(Archive& out) const {
    std::vector<lock> locks;
    locks_.for_each([&](const lock& each) { locks.push_back(each); });
    out(waits_, engines_, locks);
  }

  /// The same contexts must have appeared, though perhaps in other slots.
  template <class Archive> void load(Archive& in) {
    std::vector<wait> saved;
    std::vector<lock> locks;
    in(saved, engines_, locks);
    for (engine& each : engines_) {
      const std::uint32_t number = each.waiter < saved.size() ? saved[each.waiter].context : 0;
      each.waiter = static_cast<std::uint32_t>(std::ranges::find(waits_, number, &wait::context) -
                                               waits_.begin());
    }
    id_map<wait> by_context;
    for (const wait& each : saved)
      if (each.is_open) *by_context.insert(each.context).first = each;
    for (wait& each : waits_) {
      const wait* const open = by_context.find(each.context);
      each = open != nullptr ? *open : wait{.context = each.context};
    }
    for (const lock& each : locks)
      if (lock* const own = lock_with(each.id))
        *own = {own->slot, each.id, each.by_writer, each.by_reader};
  }

  static constexpr std::size_t most_locks = 10'000;

private:
  struct engine {
    /// A wait that comes soon after another does not name its lock again.
    std::uint64_t last_lock = 0;
    /// These three are for its next run.
    Waker taken{};
    bool has_timed_out = false;
    bool is_from_outside = false;
    /// The slot of the last context to wait here.
    std::uint32_t waiter = ~0U;
    /// Of its next stop or wake-up.
    evidence next_source = evidence::hook;
  };

  std::vector<wait> waits_; ///< by the model's slot
  std::vector<engine> engines_;
  id_map<lock> locks_;
  Waker taken_{};
};

} // namespace tscope::eventlog::timeline
