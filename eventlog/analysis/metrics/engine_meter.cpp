#include "analysis/metrics/engine_meter.hpp"

#include <utility>

namespace tscope::eventlog {

engine_meter::engine_meter(unsigned count, time_window whole, bool are_announced)
    : whole_(whole),
      live_(count, {are_announced ? engine_state::absent : engine_state::waiting, whole.from}),
      working_since_(whole.from) {
  figures_.slice_width = (whole.to - whole.from) / use_of_engines::slices + 1;
  figures_.engines.resize(count);
  figures_.time_by_working.resize(count + 1);
}

void engine_meter::enter(std::uint16_t engine, engine_state next, std::uint64_t now) {
  live_engine& live = live_[engine];
  engine_figures& figures = figures_.engines[engine];
  figures.budget[live.state] += now - live.since;
  if (live.state == engine_state::tracer) figures_.longest_tracer_wait.offer(live.since, now);
  if ((live.state == engine_state::working) != (next == engine_state::working)) {
    count_working_until(now);
    working_ = next == engine_state::working ? working_ + 1 : working_ - 1;
  }
  if (constexpr std::uint64_t longest_switch = 3000; next == engine_state::working &&
                                                     live.state == engine_state::waiting &&
                                                     now - live.since < longest_switch)
    figures_.switching += now - live.since;
  live.state = next;
  live.since = now;
  if (live.last_sleep.to == time_window::no_end) live.last_sleep.to = now;
  if (next != engine_state::working) return;
  ++figures.runs;
  if (std::exchange(live.is_searching, false)) ++figures.successful_searches;
}

void engine_meter::count_working_until(std::uint64_t now) {
  figures_.time_by_working[working_] += now - working_since_;
  while (working_ != 0 && working_since_ < now) {
    const std::uint64_t slice = (working_since_ - whole_.from) / figures_.slice_width;
    const std::uint64_t end = std::min(now, whole_.from + (slice + 1) * figures_.slice_width);
    figures_.work_by_slice[slice] += working_ * (end - std::exchange(working_since_, end));
  }
  working_since_ = now;
}

void engine_meter::search(std::uint16_t engine, std::uint64_t now) {
  if (live_[engine].state == engine_state::working) return;
  if (!std::exchange(live_[engine].is_searching, true)) ++figures_.engines[engine].searches;
  enter(engine, engine_state::searching, now);
}

void engine_meter::sleep(std::uint16_t engine, std::uint64_t now) {
  if (live_[engine].state == engine_state::working) return;
  enter(engine, engine_state::waiting, now);
  live_[engine].is_searching = false;
  live_[engine].last_sleep = {now, time_window::no_end};
}

void engine_meter::end_tracer_wait(std::uint16_t engine, std::uint64_t duration,
                                   std::uint64_t now) {
  // An engine with no context to stop has not said when the wait began.
  const live_engine before = live_[engine];
  if (before.state == engine_state::working) return;
  if (before.state != engine_state::tracer)
    enter(engine, engine_state::tracer, now - std::min(duration, now - before.since));
  enter(engine, before.state == engine_state::tracer ? engine_state::waiting : before.state, now);
}

void engine_meter::take_work(std::uint16_t engine, std::uint64_t offered_at, std::uint64_t now) {
  if (std::exchange(live_[engine].last_sleep, {0, 0}).has(offered_at))
    figures_.wake_delay.add(now - offered_at);
}

void engine_meter::forget_counts() {
  std::ranges::fill(figures_.engines, engine_figures{});
  figures_.wake_delay = {};
  for (live_engine& each : live_) each.is_searching = false;
}

use_of_engines engine_meter::finish() {
  for (std::size_t engine = 0; engine < live_.size(); ++engine)
    enter(static_cast<std::uint16_t>(engine), engine_state::absent, whole_.to);
  count_working_until(whole_.to);
  return figures_;
}

} // namespace tscope::eventlog
