// A row's life, and what the kernel says of its thread.
#include "recorder/threads/row.hpp"

#include "text/utf8.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::recorder {

using eventlog::append;
using eventlog::evidence;
using eventlog::stop_detail;
using eventlog::stop_status;

void row::open(std::uint64_t time, std::uint32_t task, pid_t thread, std::uint32_t context) {
  task_ = task;
  thread_ = thread;
  context_ = context;
  has_run_ = is_paused_ = false;
  label_.clear();
  gap_.reset();
  stopped_ = {};
  latest_guess_ = {};
  sample_times_.clear();
  time = stamp(time);
  append<"engine_create">(out_.events, time, number_);
  for (const std::uint32_t set : {trace::process_set, trace::clock_set})
    append<"set_join">(out_.events, time, set, number_);
  append<"thread_create">(out_.events, time, task, number_, thread);
  put_spark_counters(time);
}

void row::restate() {
  row before = *this;
  const std::uint64_t time = out_.last_time;
  out_.state = {};
  open(time, task_, thread_, context_);
  if (context_ == 0) return;
  put<"context_create">(time, context_);
  label({}, time, before.label_);
  if (before.has_run_) run(time, context_);
  if (before.has_run_ && before.running() == 0) {
    stop(time, before.stopped_.why);
    stopped_.is_ours = true;
  }
  gap_ = before.gap_;
}

void row::close(row_hooks hooks, std::uint64_t time, std::optional<stop_detail> end) {
  advance(hooks, time);
  take_events(hooks, ~std::uint64_t{0});
  if (end) {
    resume(time);
    if (running() != 0 && running() != context_)
      stop(time, {stop_status::finished, stop_detail::none, evidence::hook});
    end_context(time, *end);
    append<"thread_delete">(out_.events, stamp(time), task_);
  } else if (running() != 0) {
    stop(time, {stop_status::yield, stop_detail::log_end, evidence::hook});
  }
  time = stamp(time);
  if (out_.state.has(trace::mark::in_gc)) append<"gc_end">(out_.events, time);
  out_.state = {};
  put_spark_counters(time);
  for (const std::uint32_t set : {trace::process_set, trace::clock_set})
    append<"set_leave">(out_.events, time, set, number_);
  append<"engine_delete">(out_.events, time, number_);
  stream = 0;
}

/// One that its hooks show as waiting has been killed, and never got what it waited for.
void row::end_context(std::uint64_t time, stop_detail how) {
  if (context_ == 0) return;
  if (!has_run_) run(time, context_);
  if (running() == context_)
    stop(time, {stop_status::finished, how, evidence::hook});
  else
    put<"context_release">(time, context_);
  context_ = 0;
  stopped_ = {};
}

void row::put_spark_counters(std::uint64_t time) {
  std::array<char, eventlog::size_of<"spark_counters">> room{};
  if (counts_sparks_) out_.events.append(room.data(), sparks_.encode(room.data(), stamp(time)));
}

void row::attach(std::uint64_t time, bool has_context) {
  gap_.reset();
  resume(time);
  if (!has_context) end_context(time);
  sparks_of_stream_.reset();
  // The engine says if it folds.
  if (std::exchange(grain_, 0) != 0) append<"grain">(out_.events, stamp(time), 0, 0);
}

void row::detach(row_hooks hooks, std::uint64_t time) {
  advance(hooks, time);
  take_events(hooks, ~std::uint64_t{0});
  stream = 0;
  is_paused_ = false;
  if (context_ == 0 || running() == context_ || (stopped_.is_ours && stopped_.context == context_))
    return;
  if (out_.state.has(trace::mark::in_gc)) append<"gc_end">(out_.events, stamp(time));
  out_.state.set(trace::mark::in_gc, false);
  if (running() != 0) stop(time, {.source = evidence::hook});
  append<"wait_timeout">(out_.events, stamp(time));
  run(time, context_);
}

void row::run(std::uint64_t time, std::uint32_t context) {
  put<"context_run">(time, context);
  out_.state.set_running_context(context);
  has_run_ = true;
  stopped_.is_ours = false;
}

void row::stop(std::uint64_t time, stop_cause why) {
  time = stamp(time);
  stopped_ = {running(), time, why, out_.events.size()};
  if (why.source != evidence::hook) append<"evidence">(out_.events, time, why.source);
  if (why.site != 0) append<"wait_site">(out_.events, time, why.site);
  append<"context_stop">(out_.events, time, running(), why.status, why.detail);
  out_.state.set_running_context(0);
}

void row::stop_for_call(row_hooks hooks, const dated_call& during, std::uint64_t time) {
  stop_cause why{during.call.status, during.call.detail, evidence::hook,
                 hooks.process->site(during.call.site)};
  // Only the history knows that the other end is in the job.
  if (latest_guess_.detail == stop_detail::own_pipe && latest_guess_.status == why.status &&
      why.detail == stop_detail::none)
    why.detail = stop_detail::own_pipe;
  stop(time, why);
  stopped_.is_ours = true;
}

void row::resume(std::uint64_t time) {
  if (stopped_.is_ours) run(time, stopped_.context);
}

void row::show_gap(row_hooks hooks, std::uint64_t time) {
  // The kernel's clock and ours disagree by far less.
  constexpr std::uint64_t tolerance_ns = 20'000;
  // An estimate tells more than the hooks do only of a thread that slept through a whole round.
  constexpr std::uint64_t shortest_round_ns = 20'000'000;
  if (!gap_) return;
  const std::uint64_t length = time - std::min(gap_->from, time);
  take_events(hooks, is_followed ? gap_->from + std::min(length / 2, tolerance_ns) : time);
  const std::uint64_t from = std::max(gap_->from, out_.last_time);
  std::optional<dated_call> during =
      hooks.stream != nullptr ? hooks.stream->next_call() : std::nullopt;
  if (during && (gap_->why.detail == stop_detail::preempted ||
                 during->began > (is_followed ? from + length / 2 : time)))
    during.reset();
  if (hooks.stream != nullptr && !is_followed && !during && time < from + shortest_round_ns) return;
  const stop_cause why = std::exchange(gap_, std::nullopt)->why;
  if (running() == 0) return;
  if (during) {
    stop_for_call(hooks, *during, is_followed ? from : during->began);
    return;
  }
  stop(from, why);
  stopped_.is_ours = true;
}

void row::advance(row_hooks hooks, std::uint64_t time) {
  show_gap(hooks, time);
  take_events(hooks, time);
}

void row::label(row_hooks hooks, std::uint64_t time, std::string_view name) {
  advance(hooks, time);
  label_ = name;
  if (context_ != 0 && !name.empty())
    append<"context_label">(out_.events, stamp(time), context_, eventlog::mended_text(name, 256));
}

void row::leave_cpu(row_hooks hooks, std::uint64_t time, stop_cause why) {
  gap_ = {time, why};
  if (why.detail != stop_detail::preempted) latest_guess_ = why;
  if (hooks.stream == nullptr) show_gap(hooks, time);
}

void row::take_cpu(row_hooks hooks, std::uint64_t time) {
  advance(hooks, time);
  gap_.reset();
  if (!has_run_ && context_ != 0) run(time, context_);
  // The end of the call is exact, and an estimate is not.
  const bool is_in_call = hooks.stream != nullptr && !is_followed &&
                          stopped_.why.source == evidence::hook && hooks.stream->next_call();
  if (!is_in_call && !is_paused_) resume(time);
}

/// An engine that is busy elsewhere logs the pause only at its next event.
void row::pause(row_hooks hooks, std::uint64_t time, bool is_paused) {
  advance(hooks, time + 1);
  is_paused_ = is_paused;
  if (!is_paused) resume(time);
  if (!is_paused || running() == 0) return;
  stop(time, {stop_status::foreign_call, stop_detail::tracer, evidence::hook});
  stopped_.is_ours = true;
}

void row::spin(row_hooks hooks, std::uint64_t time, std::optional<std::uint32_t> site) {
  advance(hooks, time);
  if (!site && stopped_.why.detail == stop_detail::spin && !is_paused_) resume(time);
  if (!site || running() == 0 || hooks.process == nullptr) return;
  stop(time, {stop_status::blocked, stop_detail::spin, evidence::hook, hooks.process->site(*site)});
  stopped_.is_ours = true;
}

bool row::note_sample(std::uint64_t time) {
  constexpr std::size_t most_kept = 1024;
  if (stream != 0) sample_times_.push_back(time);
  if (sample_times_.size() > most_kept) sample_times_.pop_front();
  return !is_paused_;
}

void row::show_running(row_hooks hooks, std::uint64_t time) {
  advance(hooks, time);
  resume(time);
}

void row::create(row_hooks hooks, std::uint64_t time, std::uint32_t context) {
  show_running(hooks, time);
  // A time that is only an estimate can fall in a wait, which is then interrupted for it.
  const bool is_in_wait = context_ != 0 && stopped_.context == context_ && may_be_woken({});
  const stop_place wait = stopped_;
  if (is_in_wait) {
    append<"wait_timeout">(out_.events, stamp(time));
    run(time, context_);
  }
  put<"context_create">(time, context);
  if (is_in_wait) stop(time, wait.why);
}

bool row::may_be_woken(const wake_terms& terms) const {
  const auto [status, detail, source, site] = stopped_.why;
  if (running() != 0 || detail == stop_detail::preempted) return false;
  // A scheduler's context that has stopped may go on elsewhere, while this thread sleeps.
  if (!stopped_.is_ours && stopped_.context != context_) return false;
  const bool moves_data = status == stop_status::read || status == stop_status::write;
  if (terms.ends == wait_sort::file_lock) return detail == stop_detail::other_lock;
  if (terms.ends == wait_sort::read_or_write)
    return moves_data && detail != stop_detail::poll && source == evidence::hook;
  if (moves_data || detail == stop_detail::join || source != evidence::hook) return true;
  if (terms.source == evidence::inferred) return false;
  // Hooks log who ends the other waits, but only within their process.
  return status == stop_status::sleep || detail == stop_detail::other_lock ||
         (terms.is_from_other_process && status == stop_status::blocked &&
          detail != stop_detail::spin);
}

std::uint32_t row::sleeper(row_hooks hooks, std::uint64_t time, const wake_terms& terms) {
  advance(hooks, time);
  // Without switch records, only its call says that it waits.
  if (hooks.stream != nullptr && !is_followed && running() != 0 &&
      terms.source != evidence::inferred)
    if (const auto during = hooks.stream->next_call(); during && during->began < time)
      stop_for_call(hooks, *during, during->began);
  if (stopped_.is_woken || !may_be_woken(terms)) return 0;
  if (hooks.stream != nullptr && terms.source == evidence::inferred && hooks.stream->times_out())
    return 0;
  // A thread may sleep several times in a wait that its hooks show.
  const bool sleeps_on = hooks.stream != nullptr && !stopped_.is_ours &&
                         hooks.stream->next_time() > terms.blocked_again_at;
  return sleeps_on ? 0 : stopped_.context;
}

void row::wake(row_hooks hooks, std::uint64_t time, row& other, std::uint32_t its_context,
               evidence source) {
  advance(hooks, time);
  if (source != evidence::inferred && !is_paused_) resume(time);
  // By the time that it leaves its CPU, its hooks may show it as stopped.
  const bool is_backdated = running() == 0;
  if (is_backdated && (!stopped_.offset || stopped_.time <= other.stopped_.time)) return;
  time = is_backdated ? stopped_.time : stamp(std::max(time, other.stopped_.time + 1));
  std::string events;
  if (source != evidence::hook) append<"evidence">(events, time, source);
  append<"context_wake">(events, time, its_context, other.number_);
  out_.events.insert(is_backdated ? *stopped_.offset : out_.events.size(), events);
  other.stopped_.is_woken = true;
  other.stamp(time + 1);
  if (other.grain_ != 0) append<"other_engine">(other.out_.events, other.out_.last_time);
}

void row::wake_from_outside(row_hooks hooks, std::uint64_t time) {
  // The event would keep the wait from being folded.
  if (sleeper(hooks, time, {evidence::kernel}) != 0 && grain_ == 0 &&
      stopped_.why.status != stop_status::sleep)
    append<"outside_wake">(out_.events, stamp(time));
}

row_events& row::output() {
  stopped_.offset.reset();
  site_offset_.reset();
  return out_;
}

} // namespace tscope::recorder
