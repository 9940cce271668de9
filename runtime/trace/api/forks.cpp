// The three calls of a fork and its join. Each has three ways: to the buffer, to the forks that the
// engine holds, and the general one.
#include "trace/api/spark_steps.hpp"
#include "trace/engine/record.hpp"

using namespace tscope::trace;

namespace {

[[gnu::noinline]] void fork_any(tscope_conjunction* conjunction, tscope_spark* spark,
                                tscope_site site) {
  conjunction->opaque[0] = spark->opaque[0] = 0;
  record_slowly(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) {
    begin_conjunction(self, out, *state_in<conjunction_state>(conjunction), site);
    create_spark(self, out, *state_in<spark_state>(spark), self.last_id);
  });
}

[[gnu::noinline]] void take_back_any(conjunction_state* conjunction, const spark_state* spark) {
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) {
    end_conjunct(self, out, *conjunction);
    fizzle_spark(self, out, *spark);
  });
}

[[gnu::noinline]] void join_any(conjunction_state* conjunction) {
  record(TSCOPE_CLASS_SPARKS, [=](engine& self, auto& out) {
    end_conjunct(self, out, *conjunction);
    end_conjunction(self, out, *conjunction);
  });
}

/// What a fork does apart from its events.
[[gnu::always_inline]] inline void open_fork(engine& self, tscope_conjunction* conjunction,
                                             tscope_spark* spark, std::uint64_t time) {
  // In one store, or the load that checks it would have to wait for its halves.
  const auto here = std::bit_cast<std::uint64_t>(self.here);
  *state_in<conjunction_state>(conjunction) = {{}, ++self.last_id, time, {0}};
  *state_in<spark_state>(spark) = {{}, time, ++self.last_spark};
  conjunction->opaque[0] = spark->opaque[0] = here;
  self.shared.sparks.count_created();
}

/// As `try_write`, for an engine that holds forks. `body(time)` may still decline.
template <class Body> [[gnu::always_inline]] inline bool try_hold(engine& self, Body body) {
  self.shared.hold.is_in_call.store(true, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const std::uint64_t now = self.line.now();
  const bool is_held = is_quick_time(self, now) && body(now);
  if (is_held) [[likely]]
    self.shared.last_time.store(now, std::memory_order_relaxed);
  self.shared.hold.is_in_call.store(false, std::memory_order_release);
  return is_held;
}

[[gnu::always_inline]] inline bool hold_fork(engine& self, tscope_conjunction* conjunction,
                                             tscope_spark* spark, tscope_site site) {
  held_forks& forks = self.shared.forks;
  return forks.has_room_for(site) && try_hold(self, [&](std::uint64_t time) TSCOPE_INLINE {
           forks.fork(self.last_id + 1, site, self.last_spark + 1, time);
           open_fork(self, conjunction, spark, time);
           return true;
         });
}

/// The first that the engine holds, or the first of its site.
[[gnu::noinline]] void fork_first(tscope_conjunction* conjunction, tscope_spark* spark,
                                  tscope_site site) {
  const auto fork = [=](engine& self) {
    if (!self.holds_forks && !self.begin_holding_forks()) return false;
    self.shared.forks.add(site);
    return hold_fork(self, conjunction, spark, site);
  };
  if (!try_quickly(fork)) fork_any(conjunction, spark, site);
}

} // namespace

void tscope_fork(tscope_conjunction* conjunction, tscope_spark* spark, tscope_site site) noexcept {
  if (conjunction == nullptr || spark == nullptr) [[unlikely]]
    return;
  const auto write = [=](engine& self, writer& out) TSCOPE_INLINE {
    open_fork(self, conjunction, spark, out.time());
    const std::uint64_t id = self.last_id;
    const std::uint32_t number = self.last_spark;
    out.prefetch();
    out.put<"conjunction_begin">(id, site);
    out.put<"spark_create">();
    out.put<"conjunction_spark">(id, number);
  };
  const auto fork = [=](engine& self) TSCOPE_INLINE {
    if (self.holds_forks) return hold_fork(self, conjunction, spark, site);
    return self.holds_left == 0 && try_write(self, has_quick_room, write);
  };
  if (!try_quickly(fork)) [[unlikely]]
    fork_first(conjunction, spark, site);
}

void tscope_take_back(tscope_conjunction* conjunction_handle,
                      const tscope_spark* spark_handle) noexcept {
  if (conjunction_handle == nullptr || spark_handle == nullptr) [[unlikely]]
    return;
  auto* conjunction = state_in<conjunction_state>(conjunction_handle);
  const auto* spark = state_in<const spark_state>(spark_handle);
  const auto write = [=](engine& self, writer& out) TSCOPE_INLINE {
    self.shared.sparks.count_fizzled();
    out.prefetch();
    out.put<"conjunct_end">(conjunction->id);
    out.put<"spark_fizzle">(spark->number, self.number);
  };
  const auto take_back = [=](engine& self) TSCOPE_INLINE {
    if (conjunction->from != self.here || spark->from != self.here) [[unlikely]]
      return false;
    if (!self.holds_forks) return try_write(self, has_quick_room, write);
    held_forks& forks = self.shared.forks;
    const std::uint64_t id = conjunction->id;
    return forks.can_take_back(id, spark->number) &&
           try_hold(self, [&](std::uint64_t time) TSCOPE_INLINE {
             forks.take_back(id, time);
             self.shared.sparks.count_fizzled();
             return true;
           });
  };
  if (!try_quickly(take_back)) [[unlikely]]
    take_back_any(conjunction, spark);
}

void tscope_join(tscope_conjunction* handle) noexcept {
  if (handle == nullptr) [[unlikely]]
    return;
  auto* conjunction = state_in<conjunction_state>(handle);
  const auto write = [=](engine&, writer& out) TSCOPE_INLINE {
    const std::uint64_t id = conjunction->id;
    conjunction->from.log = 0;
    out.prefetch();
    out.put<"conjunct_end">(id);
    out.put<"conjunction_end">(id);
  };
  const auto join = [=](engine& self) TSCOPE_INLINE {
    if (conjunction->from != self.here || !conjunction->others.is_empty()) [[unlikely]]
      return false;
    if (!self.holds_forks) return try_write(self, has_quick_room, write);
    held_forks& forks = self.shared.forks;
    return forks.can_join(conjunction->id) && try_hold(self, [&](std::uint64_t time) TSCOPE_INLINE {
             if (time - forks.forked_at() >= self.logged_grain) [[unlikely]]
               return false;
             forks.join(time);
             conjunction->from.log = 0;
             return true;
           });
  };
  if (!try_quickly(join)) [[unlikely]]
    join_any(conjunction);
}
