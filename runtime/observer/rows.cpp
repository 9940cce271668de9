#include "observer/rows.hpp"

#include "format/append.hpp"
#include "text/utf8.hpp"
#include "trace/shared/closing_events.hpp"

namespace tscope::observer {

using eventlog::append;
using eventlog::stop_detail;
using eventlog::stop_status;

void rows::add(std::uint64_t time, const step& next) {
  resume();
  if (next.is == step::kind::begin) {
    begin(stamp(time), next);
    return;
  }
  const auto found = by_context_.find(next.context);
  if (found == by_context_.end()) return;
  row& its = found->second;
  std::string& out = events_[its.engine];
  time = stamp(time);
  switch (next.is) {
  case step::kind::begin: break;
  case step::kind::label:
    append<"context_label">(out, time, next.context,
                            eventlog::mended_text(next.label, next.label.size()));
    break;
  case step::kind::run:
    append<"context_run">(out, time, next.context);
    its.is_running = true;
    break;
  case step::kind::stop:
    append<"context_stop">(out, time, next.context, next.why.status, next.why.detail);
    its.is_running = false;
    break;
  case step::kind::wake:
    if (const auto sleeper = by_context_.find(next.other); sleeper != by_context_.end())
      append<"context_wake">(out, time, next.other, sleeper->second.engine);
    break;
  case step::kind::gate_arrive: append<"gate_arrive">(out, time, next.other); break;
  case step::kind::gate_pass: append<"gate_pass">(out, time, next.other); break;
  case step::kind::gate_end: append<"gate_end">(out, time, next.other); break;
  case step::kind::finish:
    append<"context_stop">(out, time, next.context, stop_status::finished, stop_detail::none);
    append<"thread_delete">(out, time, next.context);
    end_engine(its.engine, time);
    free_engines_.insert(its.engine);
    by_context_.erase(found);
    break;
  }
}

void rows::begin(std::uint64_t time, const step& first) {
  ++count_;
  if (by_context_.size() == trace::max_engines) {
    lacks_any_ = true;
    return;
  }
  const auto engine = free_engines_.empty() ? static_cast<std::uint16_t>(by_context_.size())
                                            : free_engines_.extract(free_engines_.begin()).value();
  std::string& out = events_[engine];
  append<"engine_create">(out, time, engine);
  for (const std::uint32_t set : {trace::process_set, trace::clock_set})
    append<"set_join">(out, time, set, engine);
  append<"thread_create">(out, time, first.context, engine, first.thread);
  const auto creator = by_context_.find(first.other);
  append<"context_create">(creator != by_context_.end() ? events_[creator->second.engine] : out,
                           time, first.context);
  by_context_[first.context] = {engine};
  publish(first.thread, engine);
}

void rows::end_engine(std::uint16_t engine, std::uint64_t time) {
  std::array<char, trace::engine_end_size> room{};
  events_[engine].append(
      room.data(), trace::encode_engine_end(room.data(), time, engine, {}, trace::tracer.wanted));
}

void rows::pause(std::uint64_t time) {
  resume();
  time = stamp(time);
  for (const auto& [context, its] : by_context_)
    if (its.is_running)
      append<"context_stop">(events_[its.engine], time, context, stop_status::yield,
                             stop_detail::none);
  is_paused_ = true;
}

void rows::resume() {
  if (!std::exchange(is_paused_, false)) return;
  for (const auto& [context, its] : by_context_)
    if (its.is_running) append<"context_run">(events_[its.engine], last_time_, context);
}

void rows::close(std::uint64_t time) {
  resume();
  time = stamp(time);
  for (const auto& [context, its] : std::exchange(by_context_, {})) {
    if (its.is_running)
      append<"context_stop">(events_[its.engine], time, context, stop_status::yield,
                             stop_detail::log_end);
    end_engine(its.engine, time);
  }
}

void rows::publish(pid_t thread, std::uint16_t engine) {
  constexpr std::size_t most_remembered = 1024;
  const std::lock_guard lock(mutex_);
  std::deque<pid_t>& latest = latest_threads_[engine];
  if (latest.size() == most_remembered) {
    // The id may be a newer thread's, on another engine.
    if (const auto known = by_thread_.find(latest.front());
        known != by_thread_.end() && known->second == engine)
      by_thread_.erase(known);
    latest.pop_front();
  }
  latest.push_back(thread);
  by_thread_[thread] = engine;
}

std::optional<std::uint16_t> rows::engine_of(pid_t thread) const {
  const std::lock_guard lock(mutex_);
  const auto known = by_thread_.find(thread);
  return known != by_thread_.end() ? std::optional(known->second) : std::nullopt;
}

} // namespace tscope::observer
