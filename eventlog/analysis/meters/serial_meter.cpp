#include "analysis/meters/serial_meter.hpp"

#include <utility>

namespace tscope::eventlog {

void serial_stretch::include(const serial_stretch& part) {
  time += part.time;
  while_sparking += part.while_sparking;
  add_samples(samples, part.samples);
  for (const auto& [thread, own] : part.time_by_thread) time_by_thread[thread] += own;
  longest.offer(part.longest.window.from, part.longest.window.to);
  if (longest.window.to != part.longest.window.to) return;
  barrier = part.barrier;
  is_in_section = part.is_in_section;
}

void serial_meter::on(const graph::member_arrived& arrival) {
  in_team_.barrier = arrival.barrier;
  in_team_.is_in_section = arrival.region->contents.section_by == arrival.of->number;
  if (arrival.is_solo)
    sum_for(arrival.region->place, serial_stretch::relation::team).include(in_team_);
  in_team_ = {};
}

void serial_meter::on(instant at, gc_requested /*requested*/) {
  if (gc_leader_ != no_engine) return;
  end_stretch_early(at.time);
  gc_leader_ = at.engine;
  ++held_back_;
}

void serial_meter::end_gc_sync(std::uint64_t now) {
  gc_leader_ = no_engine;
  --held_back_;
  alone_since_ = now;
}

void serial_meter::on(instant at, const sparks_counted& counted) {
  if (counters_.empty()) return;
  // Created, dud and overflowed.
  const std::uint64_t made = counted.totals[0] + counted.totals[1] + counted.totals[2];
  const since_counters past = std::exchange(counters_[at.engine], {made, {}});
  if (past.sparks_made == made) return;
  for (const auto& [scope, time] : past.alone) open_[scope].while_sparking += time;
}

serial_stretch* serial_meter::stretch_sampled_on(std::uint64_t engine) {
  const graph::context* doer = engine < running_.size() ? running_[engine] : nullptr;
  return doer != nullptr && is_one_alone() && may_be_serial(*doer) ? &stretch_of(*doer, doer->scope)
                                                                   : nullptr;
}

std::vector<serial_stretch> serial_meter::finish() {
  close(last_conjunction_, last_conjunction_ != nullptr ? serial_stretch::relation::after
                                                        : serial_stretch::relation::none);
  std::vector<serial_stretch> all;
  all.reserve(closed_.size());
  for (const auto& [place, stretch] : closed_) all.push_back(stretch);
  std::ranges::stable_sort(all, std::greater{}, &serial_stretch::time);
  return all;
}

serial_stretch& serial_meter::stretch_of(const graph::context& doer, const site* scope) {
  return doer.part.place->is_of_team ? in_team_ : open_[scope];
}

void serial_meter::add(const graph::context& doer, const site* scope, time_window ran,
                       double rate) {
  const std::uint64_t from = std::max({ran.from, alone_since_, replying_until_});
  const std::uint64_t to = ran.to;
  if (!is_one_alone() || from >= to) return;
  // A gap of a few events does not end a stretch.
  if (from - current_.to > (to - current_.from) / 100) current_.from = from;
  current_.to = to;
  serial_stretch& stretch = stretch_of(doer, scope);
  const std::uint64_t work = whole_number(rate * static_cast<double>(to - from));
  stretch.time += work;
  stretch.time_by_thread[doer.thread] += work;
  stretch.longest.offer(current_.from, current_.to);
  if (!counters_.empty()) counters_[doer.engine].alone[scope] += work;
}

void serial_meter::begin_parallel(const site& conjunction) {
  close(&conjunction, serial_stretch::relation::before);
  last_conjunction_ = &conjunction;
}

void serial_meter::close(const site* conjunction, serial_stretch::relation relation) {
  for (const auto& [scope, part] : open_) {
    if (scope != nullptr)
      sum_for(scope, serial_stretch::relation::inside).include(part);
    else
      sum_for(conjunction, relation).include(part);
  }
  open_.clear();
  current_ = {0, 0};
}

serial_stretch& serial_meter::sum_for(const site* near, serial_stretch::relation is) {
  serial_stretch& sum = closed_[{near != nullptr ? near->index : 0, is}];
  sum.near = near;
  sum.is = is;
  return sum;
}

} // namespace tscope::eventlog
