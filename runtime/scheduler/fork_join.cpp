// The library's half of `par`. Work that nobody steals stays on the stack, with no allocation or
// switch.
#include "scheduler/pool.hpp"
#include "scheduler/waiters.hpp"

#include <span>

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
  if (self != nullptr &&
      (self->is_near_stack_end(__builtin_dwarf_cfa()) || self->owner().is_abandoned())) [[unlikely]]
    refuse_fork(self->owner());
  opened.parent = std::exchange(innermost_conjunction(), &opened);
  return self;
}

/// Apart, since the context may be on another thread than it was.
[[gnu::noinline]] void close_conjunction(const conjunction& ended) {
  innermost_conjunction() = ended.parent;
}

/// For a traced spark, whose creation must be in the log before a thief can see it.
bool has_room(engine* self) {
  if (self == nullptr || self->has_room()) return self != nullptr;
  self->count_overflow();
  return false;
}

void keep_unoffered(conjunction& open) {
  open.is_unoffered = true;
  open.way_back = route::by_library;
}

/// After a suspension the context may be on another engine. Its spark then stays where it is, for
/// whichever engine comes to it first.
[[gnu::noinline]] bool is_still_ours(const spark& offered) {
  return this_thread.as_engine->take_back(offered);
}

/// The owner's way from the end of its first conjunct to the end of the conjunction.
class joiner {
public:
  explicit joiner(conjunction& open) : open_(&open) {}

  /// Logs the end of the owner's conjunct, and what has become of the next one's spark.
  void note(spark& next, bool is_ours, bool is_unoffered) {
    const bool fizzles = is_ours && !is_unoffered;
    const bool was_between = std::exchange(is_between_conjuncts_, !is_ours);
    if (!is_ours) ++away_;
    if (!open_->is_traced) return;
    if (fizzles && !was_between) {
      TSCOPE_TAKE_BACK(open_->own_trace, next.trace);
      return;
    }
    if (!was_between) TSCOPE_CONJUNCT_END(open_->own_trace);
    if (fizzles) TSCOPE_SPARK_FIZZLE(next.trace);
  }

  /// Waits for the sparks that are away, closes the conjunction, and throws if it failed.
  void join() const {
    conjunction& open = *open_;
    if (open.is_traced && !is_between_conjuncts_) TSCOPE_CONJUNCT_END(open.own_trace);
    if (away_ != 0 && open.balance.load(std::memory_order_acquire) != -away_) suspend();
    if (open.is_traced) TSCOPE_CONJUNCTION_END(open.own_trace);
    close_conjunction(open);
    if (open.has_failed) std::rethrow_exception(take_failure(open));
  }

private:
  [[gnu::noinline]] void suspend() const {
    open_->waiter = this_thread.running;
    open_->waiter->suspend(TSCOPE_STOP_JOIN, [open = open_, away = away_] {
      return open->balance.fetch_add(away, std::memory_order_acq_rel) != -away;
    });
  }

  conjunction* open_;
  int away_ = 0;
  bool is_between_conjuncts_ = false;
};

bool settle_second(conjunction& open, bool is_ours) {
  joiner owner(open);
  owner.note(open, is_ours, open.is_unoffered);
  if (is_ours && !open.has_failed.load(std::memory_order_relaxed)) {
    innermost_conjunction() = open.parent;
    return true;
  }
  if (is_ours) attempt(open);
  owner.join();
  return false;
}

/// The last goes first, so that the owner finds the others in order, and thieves the furthest off.
[[gnu::noinline]] void open_and_offer_all(conjunction& opened,
                                          std::span<separate_spark* const> sparks,
                                          const tscope_site* where) {
  engine* self = open_conjunction(opened);
  opened.is_traced = where != nullptr;
  if (opened.is_traced) TSCOPE_CONJUNCTION_BEGIN(opened.own_trace, *where);
  for (auto number = static_cast<unsigned>(sparks.size()); number != 0; --number) {
    separate_spark& each = *sparks[number - 1];
    each.parent = &opened;
    each.conjunct = number;
    each.is_unoffered = !has_room(self);
    if (self == nullptr) continue;
    if (each.is_unoffered) {
      if (opened.is_traced) TSCOPE_SPARK_OVERFLOW();
      continue;
    }
    if (opened.is_traced) TSCOPE_SPARK_CREATE_IN(each.trace, opened.own_trace);
    self->offer(each);
  }
}

} // namespace

void fork(conjunction& opened) {
  engine* self = open_conjunction(opened);
  if (self == nullptr || !self->offer(opened)) keep_unoffered(opened);
}

void fork_traced(conjunction& opened, tscope_site where) {
  engine* self = open_conjunction(opened);
  opened.is_traced = true;
  if (has_room(self)) [[likely]] {
    TSCOPE_FORK(opened.own_trace, opened.trace, where);
    self->offer(opened);
    return;
  }
  keep_unoffered(opened);
  TSCOPE_CONJUNCTION_BEGIN(opened.own_trace, where);
  if (self != nullptr) TSCOPE_SPARK_OVERFLOW();
}

void fork_and_join(const first_conjunct& first, separate_spark* const* rest, unsigned count,
                   const tscope_site* where) {
  conjunction open;
  open_and_offer_all(open, {rest, count}, where);
  attempt(open, 0, first);
  joiner owner(open);
  for (separate_spark* each : std::span(rest, count)) {
    const bool is_ours = each->is_unoffered || is_still_ours(*each);
    owner.note(*each, is_ours, each->is_unoffered);
    if (is_ours) attempt(*each);
  }
  owner.join();
}

void finish_offer(conjunction& open) noexcept {
  if (!this_thread.as_engine->finish_offer()) keep_unoffered(open);
}

bool take_back(conjunction& open) {
  return settle_second(open, open.is_unoffered || is_still_ours(open));
}

bool finish_take_back(conjunction& open) {
  return settle_second(open, this_thread.as_engine->finish_take_back());
}

void fail(conjunction& open, unsigned conjunct) noexcept {
  record_failure(open, conjunct, std::current_exception());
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
