#include "recorder/run_splitter.hpp"

#include "format/append.hpp"
#include "trace/fold/own_events.hpp"
#include "trace/shared/shared_state.hpp"

namespace tscope::recorder {
namespace {

using namespace trace;
using eventlog::append;
using eventlog::id_of;
using eventlog::stop_detail;
using eventlog::stop_status;

/// A thread that has had this long on a CPU has published any event that it had begun.
constexpr std::uint64_t settling_ns = 1'000'000;

blocking_call call_in(const char* slow_call) {
  return {field_at<"slow_call", "duration_ns">(slow_call), field_at<"slow_call", "site">(slow_call),
          static_cast<stop_status>(field_at<"slow_call", "status">(slow_call)),
          static_cast<stop_detail>(field_at<"slow_call", "detail">(slow_call))};
}

} // namespace

blocking_call reason_for(const gap& off) {
  return off.is_preemption ? blocking_call{0, 0, stop_status::yield, stop_detail::preempted}
                           : blocking_call{0, 0, stop_status::foreign_call, stop_detail::unknown};
}

std::string_view run_splitter::amend(std::string_view events, std::uint64_t until,
                                     std::string& room) {
  ahead_ = times_->of(thread_, last_time_, until);
  std::ranges::reverse(ahead_);
  const char* const end = events.data() + events.size();
  const char* uncopied = events.data();
  // The program can write over its buffers, and a recorder must not follow it.
  for (const char* event = uncopied; end - event >= std::ptrdiff_t{eventlog::event_prefix_size};) {
    const char* const next = std::min(event + size_at(event), end);
    const std::uint64_t time = time_at(event);
    const bool is_call = id_at(event) == id_of("slow_call");
    if (is_call || time < last_time_ || (!ahead_.empty() && ahead_.back().is_before(time)))
        [[unlikely]] {
      room.append(uncopied, event);
      take_gaps_before(event, room);
      if (!is_call) {
        // An engine's times never go back.
        const std::size_t time_place = room.size() + 2;
        eventlog::store<8>(&room.append(event, next)[time_place], std::max(time, last_time_));
      }
      uncopied = next;
    }
    last_time_ = std::max(time, last_time_);
    follow(event, until);
    event = next;
  }
  return uncopied == events.data() ? events : room.append(uncopied, end);
}

void run_splitter::take_gaps_before(const char* event, std::string& out) {
  const std::uint64_t time = time_at(event);
  std::optional<dated_call> during;
  if (id_at(event) == id_of("slow_call")) {
    const blocking_call call = call_in(event);
    during = {call, time - std::min(call.duration, time)};
  }
  // Without switch records, all of a slow call is shown as a wait.
  const std::uint64_t whole_from = during && !times_->has_switches() ? during->began : time;
  for (; !ahead_.empty() && ahead_.back().is_before(time); ahead_.pop_back())
    if (ahead_.back().from < whole_from) split_at(ahead_.back(), whole_from, during, out);
  if (whole_from != time) split_at({whole_from, time}, time, during, out);
}

[[gnu::always_inline]] inline void run_splitter::follow(const char* event, std::uint64_t until) {
  switch (id_at(event)) {
  case id_of("context_run"): running_ = field_at<"context_run", "context">(event); break;
  case id_of("context_stop"): running_ = 0; break;
  case id_of("thread_create"):
    thread_ = static_cast<pid_t>(field_at<"thread_create", "tid">(event));
    ahead_ = times_->of(thread_, last_time_, until);
    std::ranges::reverse(ahead_);
    break;
  default: break;
  }
}

void run_splitter::stop_for(const gap& off, const std::optional<dated_call>& during,
                            std::string& out) {
  const bool is_explained = during && !off.is_preemption && !off.is_before(during->began);
  const blocking_call why = is_explained ? during->call : reason_for(off);
  // Totals show a sleeper only at their next reading.
  const bool is_late = is_explained && !times_->has_switches();
  last_time_ = std::max(is_late ? std::min(during->began, off.from) : off.from, last_time_);
  if (why.site != 0) append<"wait_site">(out, last_time_, why.site);
  append<"context_stop">(out, last_time_, running_, why.status, why.detail);
}

void run_splitter::split_at(const gap& off, std::uint64_t latest,
                            const std::optional<dated_call>& during, std::string& out) {
  const std::uint64_t end = std::min(off.to, latest);
  if (running_ == 0 || end < std::max(off.from, last_time_) + shortest_wait_ns / 2) return;
  stop_for(off, during, out);
  append<"context_run">(out, last_time_ = end, running_);
}

std::optional<run_splitter::dated_call> run_splitter::open_call_of(const channel& engine) {
  const std::optional<blocking_call> call = engine.call.read(tracer.time);
  if (!call) return std::nullopt;
  const std::uint64_t now = tracer.now();
  return dated_call{*call, now - std::min(call->duration, now)};
}

std::string run_splitter::catch_up(const channel& engine, std::uint64_t now) {
  // A thread that hardly runs between its gaps would otherwise keep them all.
  constexpr std::size_t most_unsettled = 64;
  std::vector<gap> gaps = times_->of(thread_, last_time_, now);
  std::uint64_t on_cpu_since = 0;
  for (std::size_t unsettled = 0; !gaps.empty() && unsettled < most_unsettled; ++unsettled) {
    on_cpu_since += now - std::min(gaps.back().to, now);
    if (on_cpu_since >= settling_ns) break;
    now = gaps.back().from;
    gaps.pop_back();
  }
  std::string events;
  if (gaps.empty()) return events;
  const std::optional<dated_call> during = open_call_of(engine);
  for (const gap& off : gaps) split_at(off, off.to, during, events);
  return events;
}

std::string run_splitter::finish(const channel& engine, std::uint64_t now, mark& state) {
  std::string events;
  const std::optional<dated_call> during = open_call_of(engine);
  for (const gap& off : times_->of(thread_, last_time_, now)) {
    if (off.to < now) {
      split_at(off, now, during, events);
    } else if (running_ != 0 && (during || off.from + settling_ns < now)) {
      // A shorter one is the wait for this very pass.
      stop_for(off, during, events);
      state.set_running_context(running_ = 0);
    }
  }
  return events;
}

} // namespace tscope::recorder
