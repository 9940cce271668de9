// Contended locks. A hold is an event if it is long or a logged wait needs it, and is otherwise
// summed.
#include "format/hash.hpp"
#include "sampler/thread_sampler.hpp"
#include "support/adapter_calls.hpp"
#include "trace/engine/record.hpp"

namespace tscope::trace {
namespace {

constexpr auto relaxed = std::memory_order_relaxed;

struct [[gnu::may_alias]] lock_state {
  contended_lock lock;
  // Its holder's.
  std::uint64_t began;
  std::uint32_t site;
  std::uint32_t weight;
};

std::uint64_t nanoseconds_in(std::uint64_t ticks) {
  const clock::line from_zero{0, 0, tracer.time.current_line().slope};
  return from_zero.at(ticks - std::min(tracer.ticks_in_a_reading, ticks));
}

template <class Out> void add_to_sums(engine& self, Out& out, const hold_sums& more) {
  constexpr std::uint64_t interval_ns = 5'000'000;
  auto& table = self.locks.sums;
  hold_sums& sums = table[hash_of(more.lock + more.site) >> 59U];
  static_assert(std::tuple_size_v<std::remove_reference_t<decltype(table)>> == 32);
  if (sums.lock != more.lock || sums.site != more.site) {
    sums.log(out);
    sums = {more.lock, more.site, more.is_shared};
  }
  sums.holds += more.holds;
  sums.held += more.held;
  sums.waits += more.waits;
  sums.waited += more.waited;
  if (out.time() >= sums.logged_at + interval_ns || sums.logged_at == 0) sums.log(out);
}

} // namespace
} // namespace tscope::trace

using namespace tscope::trace;

namespace tscope::for_adapters {

std::uint64_t ticks() {
  return tracer.time.ticks();
}

void watch_held_lock(const std::atomic<std::uint64_t>* id) {
  sampler::held_locks.by_adapter = id;
}

bool want_lock(contended_lock& lock, std::uint64_t id) {
  constexpr std::uint64_t interval_ns = 200'000;
  constexpr std::uint32_t most_due = 64;
  bool is_new = false;
  record(TSCOPE_CLASS_SCHED, [&](engine& self, auto& out) {
    is_new = self.locks.last_wanted != id || out.time() - self.locks.wanted_at >= interval_ns;
    if (!is_new) return;
    self.locks.last_wanted = id;
    self.locks.wanted_at = out.time();
    out.template put<"lock_wait">(id);
  });
  if (!is_new) return false;
  const std::uint32_t due = lock.releases_due.load(relaxed);
  if (due == 0) lock.wanted_since.store(tracer.time.ticks(), relaxed);
  if (due < most_due) lock.releases_due.fetch_add(1, relaxed);
  return true;
}

bool end_hold(contended_lock& lock, std::uint64_t id, const ended_hold& hold) {
  constexpr std::uint64_t very_short_ns = 2000;
  const std::uint64_t began = hold.weight != 0 ? hold.began : lock.wanted_since.load(relaxed);
  const std::uint64_t held = nanoseconds_in(hold.ended - std::min(began, hold.ended));
  const std::uint64_t waited = nanoseconds_in(hold.waited);
  std::uint32_t due = lock.releases_due.load(relaxed);
  if (due != 0) {
    lock.wanted_since.store(hold.ended, relaxed);
    lock.releases_due.compare_exchange_strong(due, due - 1, relaxed);
  }
  const bool is_long = held >= shortest_wait_ns;
  const bool is_event = is_long || due != 0;
  record(TSCOPE_CLASS_SCHED, [&](engine& self, auto& out) {
    if (is_event) out.template put<"lock_release">(id, hold.site, hold.is_shared, held);
    // A long one was most likely preempted, and says nothing of the others that it stands for.
    const std::uint64_t others = hold.weight - std::min(hold.weight, is_event ? 1U : 0U);
    const std::uint64_t waits = waited != 0 && waited < shortest_wait_ns ? others : 0;
    if (others != 0)
      add_to_sums(self, out,
                  {id, hold.site, hold.is_shared, 0, others, is_long ? 0 : others * held, waits,
                   waits * waited});
  });
  return held < very_short_ns;
}

} // namespace tscope::for_adapters

void tscope_lock_wait(tscope_lock* handle) noexcept {
  if (handle == nullptr) return;
  tscope::contended_lock& lock = state_in<lock_state>(handle)->lock;
  if (lock.id.load(relaxed) == 0) lock.id.store(reinterpret_cast<std::uintptr_t>(handle), relaxed);
  tscope::for_adapters::want_lock(lock, lock.id.load(relaxed));
}

void tscope_lock_acquire(tscope_lock* handle, tscope_site site) noexcept {
  if (handle == nullptr) return;
  lock_state& state = *state_in<lock_state>(handle);
  state.site = site;
  state.weight = 0;
  const std::uint64_t id = state.lock.id.load(relaxed);
  engine* const self = this_thread.attached;
  if (id == 0 || self == nullptr) return;
  tscope::sampler::held_locks.by_macro.store(id, relaxed);
  state.weight = self->locks.sampling.weight_at(site);
  if (state.weight != 0) state.began = tracer.time.ticks();
}

void tscope_lock_release(tscope_lock* handle) noexcept {
  if (handle == nullptr) return;
  lock_state& state = *state_in<lock_state>(handle);
  if (state.lock.id.load(relaxed) == 0) return;
  tscope::sampler::held_locks.by_macro.store(0, relaxed);
  const std::uint32_t weight = std::exchange(state.weight, 0);
  if (weight == 0 && !state.lock.is_wanted()) return;
  const bool was_very_short =
      tscope::for_adapters::end_hold(state.lock, state.lock.id.load(relaxed),
                                     {state.site, weight, state.began, tracer.time.ticks()});
  if (engine* const self = this_thread.attached; self != nullptr && weight != 0)
    self->locks.sampling.note(state.site, was_very_short);
}
