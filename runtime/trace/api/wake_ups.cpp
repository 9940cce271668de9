// Who ends each wait on an object of the program's.
//
// A waker fixes its event's time, and then claims a sleeper by putting that time in the sleeper's
// state. The sleeper empties its state before it runs, and stamps the run later than what it found
// there. So a wake-up is always between a stop and a run, and neither thread waits for the other.
//
// The waker claims those that have slept longest, and the kernel mostly agrees. Where it has woken
// another, that one takes over the object's latest wake-up, and the first can be claimed again.
#include "support/adapter_calls.hpp"
#include "trace/engine/record.hpp"
#include "trace/engine/runs.hpp"

#include <bit>

constinit tscope::sleeper_table tscope::for_adapters::sleepers{};

namespace tscope::trace {
namespace {

using for_adapters::sleepers;

static_assert(sizeof(sleeper_set) * 8 == max_engines);

struct alignas(cache_line) sleeper {
  static constexpr std::uint64_t claimed = 1;

  /// 0 while it is awake. Otherwise twice the time of the last event about it, plus `claimed`. The
  /// sleeper stores it with release after the rest, so a successful claim has read this sleep's.
  std::atomic<std::uint64_t> state{0};
  std::atomic<const void*> object{nullptr};
  std::atomic<std::uint64_t> since{0};
  std::atomic<std::uint32_t> context{0};
  std::atomic<std::uint32_t> log{0};
};

constinit std::array<sleeper, max_engines> by_engine{};

struct alignas(8) latest_wake_up {
  std::uint32_t context = 0;
  std::uint16_t engine = 0;
  std::uint16_t object_tag = 0;
};

constinit std::array<std::atomic<latest_wake_up>, std::tuple_size_v<sleeper_table>> latest{};

std::uint16_t tag_of(const void* object) {
  return static_cast<std::uint16_t>(hash_of(object) >> 32U);
}

struct candidate {
  std::uint16_t engine;
  std::uint64_t state;
};

std::optional<candidate> longest_asleep_on(const void* object) {
  std::optional<candidate> found;
  std::uint64_t earliest = ~std::uint64_t{0};
  const auto& words = sleepers[sleeper_set_of(object)].words;
  for (std::size_t word = 0; word < words.size(); ++word) {
    for (auto bits = words[word].load(std::memory_order_relaxed); bits != 0; bits &= bits - 1) {
      const auto number =
          static_cast<std::uint16_t>(64 * word + static_cast<unsigned>(std::countr_zero(bits)));
      const sleeper& each = by_engine[number];
      if (each.log.load(std::memory_order_acquire) != tracer.log) continue;
      const std::uint64_t state = each.state.load(std::memory_order_acquire);
      const std::uint64_t since = each.since.load(std::memory_order_relaxed);
      if (each.object.load(std::memory_order_relaxed) != object || since >= earliest ||
          state == 0 || (state & sleeper::claimed) != 0)
        continue;
      found = {number, state};
      earliest = since;
    }
  }
  return found;
}

/// False if the log takes no events now.
bool try_to_wake(const void* object, candidate chosen) {
  bool is_logging = false;
  record(TSCOPE_CLASS_SCHED, [&]<class Out>(engine& self, Out& out) {
    sleeper& other = by_engine[chosen.engine];
    is_logging = Out::logs && self.records(TSCOPE_CLASS_SCHED) && other.log == self.log;
    if (!is_logging) return;
    const std::uint32_t context = other.context.load(std::memory_order_relaxed);
    out.after(chosen.state / 2);
    if (!other.state.compare_exchange_strong(chosen.state, 2 * out.time() + sleeper::claimed))
      return;
    out.template put<"context_wake">(context, chosen.engine);
    latest[sleeper_set_of(object)].store({context, chosen.engine, tag_of(object)},
                                         std::memory_order_relaxed);
  });
  return is_logging;
}

struct earlier_wake_up {
  /// 0 for none.
  std::uint32_t context = 0;
  /// These two are there if that one still sleeps.
  sleeper* asleep = nullptr;
  std::uint64_t state = 0;
};

earlier_wake_up latest_wake_up_on(const void* object, std::uint64_t since) {
  const latest_wake_up last = latest[sleeper_set_of(object)].load(std::memory_order_relaxed);
  if (last.context == 0 || last.object_tag != tag_of(object)) return {};
  sleeper& other = by_engine[last.engine];
  const std::uint64_t state = other.state.load(std::memory_order_acquire);
  const bool is_asleep =
      (state & sleeper::claimed) != 0 && state / 2 > since && other.object == object;
  return {last.context, is_asleep ? &other : nullptr, state};
}

/// The engine keeps the context of a plain thread.
context_state& context_in(engine& self, tscope_context* blocked) {
  context_state& given = *state_in<context_state>(blocked);
  return given.is_thread ? self.thread : given;
}

bool begin_sleep(const void* object, tscope_context* blocked) {
  engine* const self = this_thread.attached;
  if (self == nullptr) return false;
  sleeper& own = by_engine[self->number];
  const context_state& context = context_in(*self, blocked);
  // A fork leaves others' states behind.
  const bool is_asleep = own.object.load(std::memory_order_relaxed) != nullptr &&
                         own.log.load(std::memory_order_relaxed) == self->log;
  if (is_asleep || context.number == 0 || context.place.log != self->log) return false;
  own.state.store(0, std::memory_order_relaxed);
  own.log.store(self->log, std::memory_order_release);
  own.object.store(object, std::memory_order_relaxed);
  const std::uint64_t since =
      std::max<std::uint64_t>(self->shared.last_time.load(std::memory_order_relaxed), 1);
  own.since.store(since, std::memory_order_relaxed);
  own.context.store(context.number, std::memory_order_relaxed);
  own.state.store(2 * since, std::memory_order_release);
  sleepers[sleeper_set_of(object)].words[self->number / 64] |= std::uint64_t{1}
                                                               << self->number % 64U;
  return true;
}

void end_sleep(tscope_context* blocked, bool was_woken) {
  engine* const self = this_thread.attached;
  if (self == nullptr) return;
  sleeper& own = by_engine[self->number];
  const void* const object = own.object.load(std::memory_order_relaxed);
  if (object == nullptr) return;
  const std::uint64_t since = own.since.load(std::memory_order_relaxed);
  const std::uint64_t state = own.state.exchange(0);
  sleepers[sleeper_set_of(object)].words[self->number / 64] &=
      ~(std::uint64_t{1} << self->number % 64U);
  own.object.store(nullptr, std::memory_order_relaxed);

  context_state& context = context_in(*self, blocked);
  if (state / 2 > since && context.place.log == own.log.load(std::memory_order_relaxed)) {
    context.time = std::max(context.time, state / 2);
    context.place.history = context_history::touched;
  }
  if ((state & sleeper::claimed) != 0) return;
  record(TSCOPE_CLASS_SCHED, [&](engine& /*self*/, auto& out) {
    earlier_wake_up other = latest_wake_up_on(object, since);
    // So short a wait began after the waker had looked for sleepers.
    if (!was_woken || out.time() < since + shortest_wait_ns) {
      out.template put<"wait_timeout">();
      // It may now take what was meant for the other, as Python's threads take the GIL.
      if (other.asleep != nullptr) out.template put<"wake_taken">(other.context);
    } else if (other.context != 0) {
      if (other.asleep != nullptr)
        other.asleep->state.compare_exchange_strong(other.state, other.state - sleeper::claimed);
      out.template put<"wake_taken">(other.context);
    }
  });
}

} // namespace
} // namespace tscope::trace

using namespace tscope::trace;

void tscope::for_adapters::note_timeout() {
  record_event<"wait_timeout">(TSCOPE_CLASS_SCHED);
}

int tscope_object_wait(const void* object, tscope_context* blocked) noexcept {
  return object != nullptr && blocked != nullptr && begin_sleep(object, blocked) ? 1 : 0;
}

void tscope_object_resume(tscope_context* blocked, int was_woken) noexcept {
  if (blocked != nullptr) end_sleep(blocked, was_woken != 0);
}

void tscope_object_wake(const void* object, unsigned count) noexcept {
  // A broadcast must end, though those that it has claimed may go to sleep again.
  for (count = std::min<unsigned>(count, max_engines); count != 0; --count) {
    const std::optional<candidate> chosen = longest_asleep_on(object);
    if (!chosen || !try_to_wake(object, *chosen)) return;
  }
}
