#include "analysis/metrics/engine_meter.hpp"

#include <utility>

namespace tscope::eventlog {

engine_meter::engine_meter(unsigned count, time_window whole)
    : whole_(whole), live_(count), working_since_(whole.from) {
  figures_.slice_width = (whole.to - whole.from) / use_of_engines::slices + 1;
  figures_.engines.resize(count);
  figures_.time_by_working.resize(count + 1);
}

void engine_meter::on(instant at, engine_changed changed) {
  constexpr std::uint64_t longest_switch = 3000;
  live_engine& live = live_[at.engine];
  engine_figures& figures = figures_.engines[at.engine];
  const std::uint64_t duration = at.time - changed.since;
  const bool works = changed.to == engine_state::working;
  figures.budget[changed.from] += duration;
  if (changed.from == engine_state::tracer)
    figures_.longest_tracer_wait.offer(changed.since, at.time);
  if ((changed.from == engine_state::working) != works) {
    count_working_until(at.time);
    working_ = works ? working_ + 1 : working_ - 1;
  }
  if (live.last_sleep.to == time_window::no_end) live.last_sleep.to = at.time;
  if (!works) return;

  if (changed.from == engine_state::waiting && duration < longest_switch)
    figures_.switching += duration;
  ++figures.runs;
  if (live.is_searching) ++figures.successful_searches;
  live.is_searching = false;
}

void engine_meter::on(instant at, engine_searched /*searched*/) {
  if (!live_[at.engine].is_searching) ++figures_.engines[at.engine].searches;
  live_[at.engine].is_searching = true;
}

void engine_meter::on(instant at, engine_slept /*slept*/) {
  live_[at.engine] = {.is_searching = false, .last_sleep = {at.time, time_window::no_end}};
}

void engine_meter::count_working_until(std::uint64_t now) {
  figures_.time_by_working[working_] += now - working_since_;
  while (working_ != 0 && working_since_ < now) {
    const std::uint64_t slice = (working_since_ - whole_.from) / figures_.slice_width;
    const std::uint64_t end = std::min(now, whole_.from + (slice + 1) * figures_.slice_width);
    figures_.work_by_slice[slice] += working_ * (end - working_since_);
    working_since_ = end;
  }
  working_since_ = now;
}

void engine_meter::take_work(instant at, std::uint64_t offered_at) {
  const time_window sleep = std::exchange(live_[at.engine].last_sleep, {0, 0});
  if (sleep.has(offered_at)) figures_.wake_delay.add(at.time - offered_at);
}

void engine_meter::forget_counts() {
  std::ranges::fill(figures_.engines, engine_figures{});
  figures_.wake_delay = {};
  for (live_engine& each : live_) each.is_searching = false;
}

use_of_engines engine_meter::finish() {
  count_working_until(whole_.to);
  return figures_;
}

} // namespace tscope::eventlog
