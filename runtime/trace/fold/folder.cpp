// Reading the engine's calls, and writing those that are not folded.
#include "trace/fold/own_events.hpp"
#include "trace/fold/rules.hpp"

namespace tscope::trace {

using eventlog::id_of;
using eventlog::size_of;

[[gnu::always_inline]] inline const char* folder::begin_conjunction(const char* event,
                                                                    const char* end) {
  constexpr std::size_t alone = size_of<"conjunction_begin">;
  if (running_ == 0) [[unlikely]]
    return pass_on(event, end);
  const std::uint64_t id = field_at<"conjunction_begin", "conjunction">(event);
  const std::uint32_t site = field_at<"conjunction_begin", "site">(event);
  ++sums_.of(site).open_conjunctions;
  const char* const spark = event + alone + size_of<"spark_create">;
  constexpr std::size_t with_spark = alone + size_of<"spark_create", "conjunction_spark">;
  const bool is_fork = follows<"spark_create">(event, event + alone, end) &&
                       follows<"conjunction_spark">(event, spark, end) &&
                       field_at<"conjunction_spark", "conjunction">(spark) == id &&
                       !follows<"spark_site">(event, event + with_spark, end);
  if (!is_fork) {
    hold(call::conjunction, event, alone, id).site = site;
    return event + alone;
  }
  held_call& fork = hold(call::fork, event, with_spark, id);
  fork.site = site;
  fork.spark = field_at<"conjunction_spark", "spark">(spark);
  return event + with_spark;
}

[[gnu::always_inline]] inline const char* folder::end_conjunct(const char* event, const char* end) {
  constexpr std::size_t alone = size_of<"conjunct_end">;
  const std::uint64_t id = field_at<"conjunct_end", "conjunction">(event);
  const char* const second = event + alone;
  if (follows<"conjunction_end">(event, second, end) &&
      field_at<"conjunction_end", "conjunction">(second) == id && fold_fork(id))
    return second + size_of<"conjunction_end">;

  if (held_count_ != 0 && follows<"spark_fizzle">(event, second, end)) {
    const held_call& fork = held_[held_count_ - 1];
    if (fork.kind == call::fork && fork.id == id &&
        fork.spark == field_at<"spark_fizzle", "spark">(second)) [[likely]] {
      constexpr std::size_t size = alone + size_of<"spark_fizzle">;
      held_call& taken = hold(call::take_back, event, size, id);
      now_.chain = taken.chain_after = fork.before.chain;
      return event + size;
    }
  }
  // That of a task may be of any conjunction.
  const held_call* first = beginning_of(id);
  if (first == nullptr && held_tasks_ == 0) return pass_on(event, end);
  held_call& ended = hold(call::conjunct_end, event, alone, id);
  if (first != nullptr) now_.chain = ended.chain_after = first->before.chain;
  return second;
}

[[gnu::always_inline]] inline const char* folder::take_call(const char* event, const char* end) {
  // Conjunctions, gates and contexts come first in their events.
  const auto id = [event] { return field_at<"gate_end", "gate">(event); };
  const auto context = [event] { return field_at<"context_run", "context">(event); };
  bool is_taken = false;
  // Apart, since they are most of what there is, and a branch is better foreseen than a jump.
  if (id_at(event) == id_of("conjunct_end")) return end_conjunct(event, end);
  if (id_at(event) == id_of("conjunction_begin")) return begin_conjunction(event, end);
  switch (id_at(event)) {
  case id_of("spark_create"): return create_spark(event, end);
  case id_of("evidence"):
  case id_of("wait_site"):
  case id_of("context_stop"): return stop(event, end);
  case id_of("context_create"): return begin_task(event, end);
  case id_of("scope_begin"): {
    held_call& scope =
        hold(call::scope, event, size_of<"scope_begin">, field_at<"scope_begin", "depth">(event));
    scope.site = field_at<"scope_begin", "site">(event);
    ++sums_.of(scope.site).open_scopes;
    return event + size_of<"scope_begin">;
  }
  case id_of("scope_end"): is_taken = fold_scope(field_at<"scope_end", "depth">(event)); break;
  case id_of("spark_overflow"):
    hold(call::overflow, event, size_of<"spark_overflow">, 0);
    return event + size_of<"spark_overflow">;
  case id_of("spark_fizzle"):
    is_taken = hold_fizzle(event, field_at<"spark_fizzle", "spark">(event),
                           field_at<"spark_fizzle", "creator">(event));
    break;
  case id_of("conjunct_begin"): is_taken = hold_member(event, id()); break;
  case id_of("work_share"):
  case id_of("loop_chunks"): is_taken = hold_work_share(event); break;
  case id_of("conjunction_end"): is_taken = fold_conjunction(id()); break;
  case id_of("wait_timeout"): return time_out(event, end);
  case id_of("context_run"): is_taken = fold_wait(context(), false); break;
  case id_of("context_release"): is_taken = context() == last_folded_task_; break;
  case id_of("gate_arrive"): is_taken = hold_arrival(event, id()); break;
  case id_of("gate_pass"): is_taken = pass_gate(id()); break;
  case id_of("gate_end"): is_taken = end_gate(id()); break;
  case id_of("folded_forks"): take_sums(event); return event + size_at(event);
  case id_of("folded_stretch"): take_stretch(event); return event + size_of<"folded_stretch">;
  case id_of("spark_counters"):
    std::memcpy(counters_.emplace().data(), event, size_of<"spark_counters">);
    return event + size_of<"spark_counters">;
  default: break;
  }
  return is_taken ? event + size_at(event) : pass_on(event, end);
}

char* folder::take(std::string_view& events, char* at, const char* end) {
  at_ = at;
  const char* const full_at = end - least_room;
  const char* next = events.data();
  const char* const last = next + events.size();
  if (!has_started_) flushed_at_ = released_.time = now_.time = time_at(next);
  has_started_ = true;
  while (next < last && at_ <= full_at) {
    if (held_count_ + 2 > max_held || arrival_count_ + 1 >= max_arrivals || sums_.is_full())
        [[unlikely]] {
      flush(at_);
      continue;
    }
    // The engine's CPU has these lines.
    __builtin_prefetch(next + 16 * cache_line);
    advance_to(time_at(next));
    next = grain_ != 0 ? take_call(next, last) : pass_on(next, last);
  }
  is_behind_ = true;
  events = {std::min(next, last), last};
  return at_;
}

void folder::take_sums(const char* event) {
  fork_sums forks;
  if (size_at(event) != size_of<"folded_forks"> + sizeof forks) return;
  std::memcpy(&forks, event + size_of<"folded_forks">, sizeof forks);
  site_sums& sums = sums_.of(forks.site);
  sums.conjunctions.include(forks.conjunctions);
  sums.conjuncts.include(forks.conjuncts);
  sums.conjunct_sizes.include(forks.conjunct_sizes);
  sums.sparks += forks.conjunctions.count;
  sums.as_spark += forks.as_spark;
  sums.until_join += forks.conjunctions.total - forks.as_spark;
  sums.own_work += forks.own_work;
  if (sums.open_conjunctions == 0) sums.outermost_conjunctions.include(forks.outermost);
  sums_.engine.taken_back += forks.conjunctions.count;
  has_held_ = true;
}

void folder::take_stretch(const char* event) {
  now_.chain -=
      field_at<"folded_stretch", "work_ns">(event) - field_at<"folded_stretch", "span_ns">(event);
  now_.in_sites += field_at<"folded_stretch", "in_sites_ns">(event);
  now_.site = field_at<"folded_stretch", "site">(event);
  has_held_ = true;
}

const char* folder::create_spark(const char* event, const char* end) {
  const char* const spark = event + size_of<"spark_create">;
  if (running_ == 0 || !follows<"conjunction_spark">(event, spark, end)) return pass_on(event, end);
  const char* last = spark + size_of<"conjunction_spark">;
  std::uint32_t site = 0;
  if (follows<"spark_site">(event, last, end)) {
    site = field_at<"spark_site", "site">(last);
    last += size_of<"spark_site">;
  }
  held_call& created = hold(call::spark, event, static_cast<std::size_t>(last - event),
                            field_at<"conjunction_spark", "conjunction">(spark));
  created.site = site;
  created.spark = field_at<"conjunction_spark", "spark">(spark);
  return last;
}

const char* folder::stop(const char* event, const char* end) {
  const char* const site = id_at(event) == id_of("evidence") ? event + size_of<"evidence"> : event;
  const bool has_site = follows<"wait_site">(event, site, end);
  const char* const stopping = has_site ? site + size_of<"wait_site"> : site;
  if (!follows<"context_stop">(event, stopping, end)) return pass_on(event, end);
  const char* const last = stopping + size_of<"context_stop">;
  const std::uint32_t context = field_at<"context_stop", "context">(stopping);
  const auto status =
      static_cast<eventlog::stop_status>(field_at<"context_stop", "status">(stopping));
  const auto detail =
      static_cast<eventlog::stop_detail>(field_at<"context_stop", "detail">(stopping));
  if (status == eventlog::stop_status::finished)
    return stopping == event && fold_task(context) ? last : pass_on(event, end);

  running_ = 0;
  held_call& stopped = hold(call::stop, event, static_cast<std::size_t>(last - event), context);
  stopped.site = has_site ? field_at<"wait_site", "site">(site) : 0;
  stopped.status = status;
  stopped.detail = detail;
  return last;
}

const char* folder::time_out(const char* event, const char* end) {
  const char* const run = event + size_of<"wait_timeout">;
  if (end - run < std::ptrdiff_t{size_of<"context_run">} || id_at(run) != id_of("context_run"))
    return pass_on(event, end);
  const char* const last = run + size_of<"context_run">;
  const progress at_timeout = now_;
  advance_to(time_at(run));
  if (fold_wait(field_at<"context_run", "context">(run), true)) return last;
  now_ = at_timeout;
  return pass_on(event, end);
}

const char* folder::begin_task(const char* event, const char* end) {
  const std::uint32_t context = field_at<"context_create", "context">(event);
  const char* const marking = event + size_of<"context_create">;
  const char* const run = marking + size_of<"context_for_sparks">;
  const char* const start = run + size_of<"context_run">;
  if (running_ != 0 || !follows<"context_for_sparks">(event, marking, end) ||
      !follows<"context_run">(event, run, end) || !follows<"spark_run">(event, start, end) ||
      field_at<"context_run", "context">(run) != context)
    return pass_on(event, end);
  const std::uint32_t number = field_at<"spark_run", "spark">(start);
  const held_call* spark = spark_numbered(number);
  if (spark == nullptr) return pass_on(event, end);

  running_ = context;
  ++held_tasks_;
  const char* const last = start + size_of<"spark_run">;
  held_call& task = hold(call::task, event, static_cast<std::size_t>(last - event), context);
  task.spark = number;
  now_.chain = task.chain_after = spark->before.chain;
  return last;
}

const char* folder::pass_on(const char* event, const char* end) {
  release();
  // The program can write over its buffers, and a recorder must not follow it.
  const std::size_t size = std::min(size_at(event), static_cast<std::size_t>(end - event));
  switch (id_at(event)) {
  case id_of("other_engine"): return event + size;
  case id_of("grain"):
    grain_ = field_at<"grain", "duration_ns">(event);
    last_gate_ = field_at<"grain", "last_id">(event);
    break;
  case id_of("context_run"): running_ = field_at<"context_run", "context">(event); break;
  case id_of("context_stop"): running_ = 0; break;
  case id_of("gc_begin"): written_.set(mark::in_gc, true); break;
  case id_of("gc_end"): written_.set(mark::in_gc, false); break;
  default: break;
  }
  written_.set_running_context(running_);
  at_ = std::copy_n(event, size, at_);
  return event + size;
}

void folder::release() {
  if (std::exchange(has_held_, false)) write_held();
  released_ = now_;
  if (counters_) {
    eventlog::store<8>(counters_->data() + 2, now_.time);
    at_ = std::ranges::copy(*counters_, at_).out;
    counters_.reset();
  }
}

void folder::write_held() {
  // First, where a reader has around them just what was written before.
  at_ = sums_.encode_outermost(at_, released_.time);
  for (const folded_arrival& each : std::span(arrivals_).first(arrival_count_))
    if (latest([&](const held_call& one) { return one.begins(each.target); }) == nullptr)
      write_arrival(each);

  bool runs = written_.running_context() != 0;
  for (const held_call& each : held()) {
    write_stretch(each.before, runs);
    at_ = std::copy_n(each.bytes.data(), each.size, at_);
    released_.chain = each.chain_after;
    runs = each.runs_after;
    if (const folded_arrival* tasks = each.begins(each.id) ? arrival_at(each.id) : nullptr)
      write_arrival(*tasks);
  }
  write_stretch(now_, runs);
  held_count_ = arrival_count_ = held_tasks_ = 0;
  written_.set_running_context(running_);
}

/// As early as it can be, so that no other engine passes a gate before it.
void folder::write_arrival(const folded_arrival& sum) {
  if (!sum.has_any) return;
  at_ = eventlog::encode<"folded_arrival">(at_, released_.time, sum.target, sum.site,
                                           std::max(sum.chain, released_.chain) - released_.chain,
                                           sum.work);
}

void folder::write_stretch(const progress& until, bool shows_run) {
  const progress from = std::exchange(released_, until);
  const std::uint64_t length = until.time - from.time;
  const std::uint64_t work = until.work - from.work;
  const std::uint64_t span = until.chain - from.chain;
  const std::uint64_t in_sites = until.in_sites - from.in_sites;
  const std::uint64_t in_scopes = until.in_scopes - from.in_scopes;
  if (work == (shows_run ? length : 0) && span == work && in_sites == 0 && in_scopes == 0) return;
  const std::uint64_t asleep = std::min(unwritten_sleep_, length - work);
  unwritten_sleep_ -= asleep;
  at_ = eventlog::encode<"folded_stretch">(at_, until.time, length, work, span,
                                           until.in_tasks - from.in_tasks, in_sites, in_scopes,
                                           until.site, until.scope, asleep);
}

char* folder::flush(char* at) {
  at_ = at;
  release();
  at_ = sums_.encode_all(at_, now_.time);
  flushed_at_ = now_.time;
  is_behind_ = false;
  return at_;
}

bool folder::is_due(std::uint64_t now) const {
  // Each flush writes what is open, so a coarser grain needs fewer of them to be of use.
  const std::uint64_t period = std::clamp<std::uint64_t>(50 * grain_, 5'000'000, 40'000'000);
  return is_behind_ && now >= flushed_at_ + period;
}

} // namespace tscope::trace
