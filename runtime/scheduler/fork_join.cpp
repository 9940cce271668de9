// The library's half of `par`. Work that nobody steals stays on the stack, with no allocation or
// switch.
#include "scheduler/pool.hpp"
#include "scheduler/waiters.hpp"

namespace tscope::detail {
namespace {

[[noreturn, gnu::cold, gnu::noinline]] void refuse_fork(pool& owner) {
  owner.abandon_run("tscope: recursion has filled a context's stack of " +
                    std::to_string(owner.stack_size() >> 10U) +
                    " KiB; raise scheduler::options::stack_size");
  owner.throw_reason_for_abandoning();
}

/// Gives the engine, or null outside a scheduler.
[[gnu::always_inline]] inline engine* open_conjunction(conjunction& opened) {
  engine* self = this_thread.as_engine;
  if (self != nullptr) [[likely]] {
    if (self->is_near_stack_end(__builtin_dwarf_cfa()) || self->owner().is_abandoned()) [[unlikely]]
      refuse_fork(self->owner());
    opened.innermost = &this_thread.running->innermost();
  } else {
    opened.innermost = &this_thread.innermost;
  }
  opened.parent = std::exchange(*opened.innermost, &opened);
  return self;
}

/// For a traced spark, whose creation must be in the log before a thief can see it.
[[gnu::always_inline]] inline bool admit(engine* self, conjunction& open, spark& offered) {
  offered.parent = &open;
  offered.is_offered = self != nullptr && self->has_room();
  if (self != nullptr && !offered.is_offered) [[unlikely]]
    self->count_overflow();
  return offered.is_offered;
}

/// After a suspension the context may be on another engine. Its spark then stays where it is, for
/// whichever engine comes to it first.
[[gnu::noinline]] void join_slowly(conjunction& open) {
  if (open.is_traced && !open.owner_is_between_conjuncts) TSCOPE_CONJUNCT_END(open.trace);
  const int away = open.away;
  if (away != 0 && open.balance.load(std::memory_order_acquire) != -away) {
    open.waiter = this_thread.running;
    open.waiter->suspend(TSCOPE_STOP_JOIN, [&open, away] {
      return open.balance.fetch_add(away, std::memory_order_acq_rel) != -away;
    });
  }
  if (open.is_traced) TSCOPE_CONJUNCTION_END(open.trace);
  *open.innermost = open.parent;
  if (open.has_failed) std::rethrow_exception(take_failure(open));
}

} // namespace

void fork(conjunction& opened, spark& last) {
  engine* self = open_conjunction(opened);
  last.parent = &opened;
  last.is_offered = self != nullptr && self->offer(last);
}

void fork_traced(conjunction& opened, spark& last, tscope_site where) {
  engine* self = open_conjunction(opened);
  opened.is_traced = true;
  if (admit(self, opened, last)) [[likely]] {
    TSCOPE_FORK(opened.trace, last.trace, where);
    self->offer(last);
    return;
  }
  TSCOPE_CONJUNCTION_BEGIN(opened.trace, where);
  if (self != nullptr) TSCOPE_SPARK_OVERFLOW();
}

void offer(conjunction& open, spark& earlier) noexcept {
  engine* self = this_thread.as_engine;
  if (admit(self, open, earlier)) {
    if (open.is_traced) TSCOPE_SPARK_CREATE_IN(earlier.trace, open.trace);
    self->offer(earlier);
  } else if (open.is_traced && self != nullptr) {
    TSCOPE_SPARK_OVERFLOW();
  }
}

bool take_back(spark& offered) noexcept {
  if (!offered.is_offered) [[unlikely]]
    return true;
  if (this_thread.as_engine->take_back(offered)) [[likely]]
    return true;
  ++offered.parent->away;
  return false;
}

void finish_offer(spark& offered) noexcept {
  if (!this_thread.as_engine->finish_offer()) offered.is_offered = false;
}

bool finish_take_back(spark& offered) noexcept {
  // One that was never offered can still be at the address that an empty deque last held.
  if (this_thread.as_engine->finish_take_back() || !offered.is_offered) return true;
  ++offered.parent->away;
  return false;
}

void trace_take_back(spark& offered, bool is_ours) noexcept {
  conjunction& open = *offered.parent;
  const bool fizzles = is_ours && offered.is_offered;
  if (fizzles && !open.owner_is_between_conjuncts) [[likely]] {
    TSCOPE_TAKE_BACK(open.trace, offered.trace);
    return;
  }
  if (!std::exchange(open.owner_is_between_conjuncts, !is_ours)) TSCOPE_CONJUNCT_END(open.trace);
  if (fizzles) TSCOPE_SPARK_FIZZLE(offered.trace);
}

void fail(conjunction& open, unsigned conjunct) noexcept {
  record_failure(open, conjunct, std::current_exception());
}

void join(conjunction& open) {
  if (open.away != 0 || open.has_failed.load(std::memory_order_relaxed)) [[unlikely]] {
    join_slowly(open);
    return;
  }
  *open.innermost = open.parent;
  if (open.is_traced) TSCOPE_JOIN(open.trace);
}

tscope_site site_cache::look_up(const char* file, const char* function, int line) noexcept {
  const tscope_site id = TSCOPE_SITE(nullptr, file, line, function);
  if (!is_claimed_.load(std::memory_order_relaxed) && !is_claimed_.exchange(true)) {
    file_ = file;
    line_ = line;
    id_.store(id, std::memory_order_release);
  }
  return id;
}

} // namespace tscope::detail
