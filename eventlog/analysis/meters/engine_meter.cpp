#include "analysis/meters/engine_meter.hpp"

#include <utility>

namespace tscope::eventlog {

engine_meter::engine_meter(unsigned count, time_window whole)
    : whole_(whole), live_(count), working_since_(whole.from) {
  figures_.slice_width = (whole.to - whole.from) / use_of_engines::slices + 1;
  figures_.engines.resize(count);
  figures_.time_by_working.resize(count + 1);
}

void engine_meter::on(instant at, engine_searched /*searched*/) {
  if (!live_[at.engine].is_searching) ++figures_.engines[at.engine].searches;
  live_[at.engine].is_searching = true;
}

void engine_meter::on(instant at, engine_slept /*slept*/) {
  live_[at.engine].is_searching = false;
  live_[at.engine].last_sleep = {at.time, time_window::no_end};
}

/// The stretch will count as all in the engine's state, and this corrects that beforehand.
void engine_meter::on(instant at, const stretch_folded& stretch) {
  const engine_state shown = live_[at.engine].state;
  const bool shows_work = shown == engine_state::working;
  const std::uint64_t wrong = shows_work ? stretch.length - stretch.work : stretch.work;
  if (wrong == 0) return;
  time_budget& budget = figures_.engines[at.engine].budget;
  budget[shown] -= wrong;
  budget[shows_work ? engine_state::waiting : engine_state::working] += wrong;

  // When in the stretch it was, and so what the other engines did meanwhile, is not known.
  count_working_until(at.time);
  const std::uint64_t moved = std::min(wrong, figures_.time_by_working[working_]);
  figures_.time_by_working[working_] -= moved;
  figures_.time_by_working[shows_work ? working_ - 1 : working_ + 1] += moved;
  for (std::uint64_t from = at.time - stretch.length; from < at.time;) {
    const std::uint64_t slice = (from - whole_.from) / figures_.slice_width;
    const std::uint64_t to = std::min(at.time, whole_.from + (slice + 1) * figures_.slice_width);
    const auto part =
        static_cast<std::uint64_t>(static_cast<double>(to - from) * ratio(wrong, stretch.length));
    std::uint64_t& work = figures_.work_by_slice[slice];
    work = shows_work ? work - std::min(part, work) : work + part;
    from = to;
  }
}

void engine_meter::count_slices_until(std::uint64_t now) {
  while (working_ != 0 && working_since_ < now) {
    const std::uint64_t slice = (working_since_ - whole_.from) / figures_.slice_width;
    const std::uint64_t end = std::min(now, whole_.from + (slice + 1) * figures_.slice_width);
    figures_.work_by_slice[slice] += working_ * (end - working_since_);
    working_since_ = end;
  }
  slice_ = std::min((now - whole_.from) / figures_.slice_width, use_of_engines::slices - 1);
  slice_end_ = whole_.from + (slice_ + 1) * figures_.slice_width;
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
