// What folds, and what it adds to the sums. These are members of `folder`, for its sources alone.
#pragma once

#include "trace/fold/folder.hpp"

#include <cstring>

namespace tscope::trace {

[[gnu::always_inline]] inline void folder::advance_to(std::uint64_t time) {
  const std::uint64_t worked = running_ != 0 ? time - now_.time : 0;
  now_.time = time;
  now_.work += worked;
  now_.chain += worked;
}

[[gnu::always_inline]] inline held_call& folder::hold(call kind, const char* events,
                                                      std::size_t size, std::uint64_t id) {
  has_held_ = true;
  held_call& fresh = held_[held_count_++];
  std::memcpy(fresh.bytes.data(), events, size);
  // One by one, since a wider load would wait for the stores just made.
  fresh.before = {now_.time,     now_.work,      now_.chain, now_.in_tasks,
                  now_.in_sites, now_.in_scopes, now_.site,  now_.scope};
  fresh.chain_after = now_.chain;
  fresh.id = id;
  fresh.kind = kind;
  fresh.size = static_cast<std::uint8_t>(size);
  fresh.runs_after = running_ != 0;
  return fresh;
}

template <class Condition> held_call* folder::latest(Condition matches) {
  for (std::size_t index = held_count_; index-- > 0;)
    if (matches(held_[index])) return &held_[index];
  return nullptr;
}

inline held_call* folder::beginning_of(std::uint64_t conjunction) {
  // One that began outside the running task is not that task's own.
  held_call* found = latest([conjunction](const held_call& each) {
    return each.kind == call::task || each.begins(conjunction);
  });
  return found != nullptr && found->kind != call::task ? found : nullptr;
}

inline held_call* folder::spark_numbered(std::uint32_t number) {
  return latest(
      [number](const held_call& each) { return each.kind == call::spark && each.spark == number; });
}

inline bool folder::is_short(const held_call& first) const {
  return now_.time - first.before.time < grain_;
}

/// The work since `start` that no folded site has yet been given, which this one now is.
[[gnu::always_inline]] inline std::uint64_t folder::take_own_work_since(const progress& start,
                                                                        std::uint32_t site) {
  const std::uint64_t own = now_.work - start.work - (now_.in_sites - start.in_sites);
  now_.in_sites += own;
  now_.site = site;
  return own;
}

[[gnu::always_inline]] inline void add_conjunct(site_sums& sums, const progress& from,
                                                const progress& to) {
  const std::uint64_t size = to.own_work_since(from);
  sums.conjuncts.add(size);
  sums.conjunct_sizes.add(size);
  sums.blocked += to.time - from.time - size;
}

/// Once `now_` has its chain. `of_tasks` is the work of those that belong to it.
[[gnu::always_inline]] inline void folder::sum_conjunction(const held_call& first, site_sums& sums,
                                                           std::uint64_t of_tasks) {
  const std::uint64_t duration = now_.time - first.before.time;
  sums.conjunctions.add(duration);
  sums.own_work += take_own_work_since(first.before, first.site);
  // From here on they count as its owner's.
  now_.in_tasks -= std::min(of_tasks, now_.in_tasks - first.before.in_tasks);
  if (--sums.open_conjunctions == 0)
    sums.outermost_conjunctions.include(
        {1, duration, now_.own_work_since(first.before), now_.chain - first.before.chain});
}

/// The commonest conjunction, whose second conjunct ends with it.
[[gnu::always_inline]] inline bool folder::fold_fork(std::uint64_t id) {
  if (held_count_ < 2) return false;
  const held_call& taken = held_[held_count_ - 1];
  const held_call& fork = held_[held_count_ - 2];
  if (taken.kind != call::take_back || fork.id != id || !is_short(fork) || arrival_count_ != 0)
      [[unlikely]]
    return false;
  site_sums& sums = sums_.of(fork.site);
  add_conjunct(sums, fork.before, taken.before);
  add_conjunct(sums, taken.before, now_);
  ++sums.sparks;
  sums.as_spark += taken.before.time - fork.before.time;
  sums.until_join += now_.time - taken.before.time;
  ++sums_.engine.taken_back;
  now_.chain = std::max(now_.chain, taken.before.chain);
  sum_conjunction(fork, sums, 0);
  held_count_ -= 2;
  return true;
}

/// Whether the calls after a conjunction's first are all its own, and take back all its sparks.
inline bool is_closed(std::span<const held_call> calls) {
  int on_offer = 0;
  for (const held_call& each : calls) {
    const bool is_own = each.kind == call::overflow || each.kind == call::arrival ||
                        (each.id == calls.front().id && each.kind != call::scope &&
                         each.kind != call::stop && each.kind != call::task);
    if (!is_own || (each.kind == call::spark && each.site != 0)) return false;
    if (each.kind == call::fork || each.kind == call::spark) ++on_offer;
    if (each.kind == call::take_back || each.kind == call::fizzle) --on_offer;
  }
  return on_offer == 0;
}

inline bool folder::fold_conjunction(std::uint64_t id) {
  held_call* const first = beginning_of(id);
  if (first == nullptr || !is_short(*first)) return false;
  const std::span calls(first, held().data() + held_count_);
  if (!is_closed(calls) || arrival_count_ + calls.size() >= max_arrivals) return false;

  site_sums& sums = sums_.of(first->site);
  const progress* conjunct_start = &first->before;
  for (const held_call& each : calls) {
    if (each.kind == call::fork || each.kind == call::spark) sums.as_spark -= each.before.time;
    if (each.kind == call::take_back || each.kind == call::fizzle) {
      ++sums.sparks;
      sums.as_spark += each.before.time;
      ++sums_.engine.taken_back;
    }
    if (each.kind == call::take_back || each.kind == call::conjunct_end) {
      add_conjunct(sums, *std::exchange(conjunct_start, &each.before), each.before);
      sums.until_join += now_.time - each.before.time;
      now_.chain = std::max(now_.chain, each.before.chain);
    }
    if (each.kind == call::member) sums.is_of_team = true;
    if (each.kind == call::overflow) ++sums_.engine.overflowed;
    if (each.kind == call::arrival) fold_arrival(each, first->site, 0);
  }
  std::uint64_t of_tasks = 0;
  if (folded_arrival* tasks = arrival_at(id)) {
    now_.chain = std::max(now_.chain, tasks->chain);
    of_tasks = tasks->work;
    forget(*tasks);
  }
  sum_conjunction(*first, sums, of_tasks);
  held_count_ -= calls.size();
  return true;
}

inline bool folder::hold_member(const char* event, std::uint64_t id) {
  const bool is_owner = held_count_ != 0 && held_[held_count_ - 1].kind == call::conjunction &&
                        held_[held_count_ - 1].id == id;
  if (is_owner) hold(call::member, event, eventlog::size_of<"conjunct_begin">, id);
  return is_owner;
}

/// It goes with the region, if that folds.
inline bool folder::hold_work_share(const char* event) {
  const held_call* member = latest([](const held_call& each) { return each.kind == call::member; });
  if (member != nullptr) hold(call::work_share, event, size_at(event), member->id);
  return member != nullptr;
}

inline bool folder::hold_fizzle(const char* event, std::uint32_t number, std::uint16_t creator) {
  const held_call* spark = latest([number](const held_call& each) {
    return (each.kind == call::spark || each.kind == call::fork) && each.spark == number;
  });
  if (spark == nullptr || creator != engine_) return false;
  const bool starts_conjunct = held_[held_count_ - 1].kind == call::conjunct_end;
  held_call& fizzle = hold(call::fizzle, event, eventlog::size_of<"spark_fizzle">, spark->id);
  if (starts_conjunct) now_.chain = fizzle.chain_after = std::max(now_.chain, spark->before.chain);
  return true;
}

[[gnu::always_inline]] inline bool folder::fold_scope(std::uint16_t depth) {
  if (held_count_ == 0) return false;
  const held_call& scope = held_[held_count_ - 1];
  if (scope.kind != call::scope || scope.id != depth || !is_short(scope)) return false;
  site_sums& sums = sums_.of(scope.site);
  const progress& start = scope.before;
  const std::uint64_t duration = now_.time - start.time;
  const std::uint64_t own = now_.work - start.work - (now_.in_scopes - start.in_scopes);
  sums.scopes.add(duration);
  sums.scope_durations.add(duration);
  sums.own_in_scope += own;
  now_.in_scopes += own;
  now_.scope = scope.site;
  if (--sums.open_scopes == 0)
    sums.outermost_scopes.include({1, duration, now_.own_work_since(start), 0});
  ++sums_.engine.scopes;
  --held_count_;
  return true;
}

inline bool folder::fold_wait(std::uint32_t context, bool has_timed_out) {
  if (held_count_ == 0) return false;
  const held_call& stopped = held_[held_count_ - 1];
  if (stopped.kind != call::stop || stopped.id != context || !is_short(stopped)) return false;
  // Its end is an edge, even if the future was set too early to wake anyone.
  if (stopped.detail == eventlog::stop_detail::future) return false;
  const std::uint64_t duration = now_.time - stopped.before.time;
  if (eventlog::is_of_lock(stopped.detail)) sums_.of(stopped.site).lock_waits.add(duration);
  if (!has_timed_out && eventlog::needs_a_waker(stopped.status, stopped.detail))
    ++sums_.engine.unexplained_waits;
  if (stopped.detail == eventlog::stop_detail::unknown) sums_.engine.in_unknown_waits += duration;
  if (eventlog::never_spins(stopped.status, stopped.detail)) unwritten_sleep_ += duration;
  ++sums_.engine.runs;
  running_ = context;
  --held_count_;
  return true;
}

inline bool folder::fold_task(std::uint32_t context) {
  held_call* const task = latest([](const held_call& each) {
    return each.kind != call::arrival && each.kind != call::conjunct_end;
  });
  if (task == nullptr || task->kind != call::task || task->id != context) return false;
  held_call* const spark = spark_numbered(task->spark);
  const std::span ending(task + 1, held().data() + held_count_);
  if (spark == nullptr || spark->site == 0 || !is_short(*spark) ||
      arrival_count_ + ending.size() >= max_arrivals)
    return false;

  site_sums& sums = sums_.of(spark->site);
  // A reader takes a task to be over with its conjunct.
  const auto joined = std::ranges::find(ending, call::conjunct_end, &held_call::kind);
  const progress& end = joined != ending.end() ? joined->before : now_;
  for (const held_call& each : ending)
    fold_arrival(each, spark->site, end.own_work_since(task->before));
  add_conjunct(sums, task->before, end);
  ++sums.sparks;
  sums.as_spark += task->before.time - spark->before.time;
  sums.own_work += take_own_work_since(task->before, spark->site);
  now_.in_tasks += now_.own_work_since(task->before);
  now_.chain = task->before.chain;
  ++sums_.engine.tasks;
  ++sums_.engine.runs;

  running_ = 0;
  last_folded_task_ = context;
  --held_tasks_;
  held_count_ = static_cast<std::size_t>(std::copy(spark + 1, task, spark) - held_.data());
  return true;
}

inline folded_arrival* folder::arrival_at(std::uint64_t target) {
  for (std::size_t index = arrival_count_; index-- > 0;)
    if (arrivals_[index].target == target) return &arrivals_[index];
  return nullptr;
}

inline void folder::forget(folded_arrival& arrival) {
  arrival = arrivals_[--arrival_count_];
}

/// For a held arrival or end of a conjunct. Only the latter passes its work on.
inline void folder::fold_arrival(const held_call& arrival, std::uint32_t site, std::uint64_t work) {
  folded_arrival* sum = arrival_at(arrival.id);
  if (sum == nullptr) sum = &(arrivals_[arrival_count_++] = {.target = arrival.id});
  if (arrival.kind == call::arrival)
    --sum->unfolded;
  else
    sum->work += work;
  if (arrival.before.chain >= sum->chain) sum->site = site;
  sum->chain = std::max(sum->chain, arrival.before.chain);
  sum->has_any = true;
}

inline bool folder::hold_arrival(const char* event, std::uint64_t gate) {
  const bool is_new = note_gate(gate);
  if (running_ == 0) return false;
  folded_arrival* sum = arrival_at(gate);
  if (sum == nullptr) sum = &(arrivals_[arrival_count_++] = {.target = gate, .is_whole = is_new});
  ++sum->unfolded;
  hold(call::arrival, event, eventlog::size_of<"gate_arrive">, gate);
  return true;
}

/// Whether this is the first arrival, which gives a gate its id.
inline bool folder::note_gate(std::uint64_t gate) {
  const bool is_new = gate >> 48U == last_gate_ >> 48U && gate > last_gate_;
  if (is_new) last_gate_ = gate;
  return is_new;
}

inline bool folder::pass_gate(std::uint64_t gate) {
  const folded_arrival* sum = arrival_at(gate);
  if (sum == nullptr || !sum->is_whole || sum->unfolded != 0 || running_ == 0) return false;
  now_.chain = std::max(now_.chain, sum->chain);
  return true;
}

inline bool folder::end_gate(std::uint64_t gate) {
  folded_arrival* sum = arrival_at(gate);
  if (sum == nullptr || !sum->is_whole || sum->unfolded != 0) return false;
  forget(*sum);
  return true;
}

} // namespace tscope::trace
