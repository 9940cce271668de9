#include "timeline/cpu/engine_history.hpp"

#include "model/limits.hpp"

namespace tscope::eventlog {

engine_history::state engine_history::state_after(const event& stop) {
  const auto status = static_cast<stop_status>(get<"context_stop", "status">(stop));
  const auto detail = static_cast<stop_detail>(get<"context_stop", "detail">(stop));
  lane& its = caught_up(stop);
  count_wait_for_lock(its);
  if (is_of_lock(detail)) its.before_lock = its.now.time - its.now.running;
  if (is_transfer(status, detail)) return &engine_totals::transferring;
  if (detail == stop_detail::preempted) return &engine_totals::preempted;
  if (detail == stop_detail::spin_lock || detail == stop_detail::spin ||
      is_mpi_detail(static_cast<std::uint8_t>(detail)))
    has_spinning_waits_ = true;
  return never_spins(status, detail) ? &engine_totals::asleep : nullptr;
}

void engine_history::add_other(const event& each) {
  switch (each.kind) {
  case id_of("gc_begin"):
  case id_of("engine_resume"): enter(each, nullptr); break;
  case id_of("engine_pause"): enter(each, &engine_totals::paused); break;
  case id_of("folded_stretch"): {
    lane& its = caught_up(each);
    const auto length = static_cast<double>(get<"folded_stretch", "length_ns">(each));
    const double shown = its.doing == &engine_totals::running ? length : 0;
    const double work =
        std::min(static_cast<double>(get<"folded_stretch", "work_ns">(each)), length);
    const double least = its.past.points.empty() ? 0 : its.past.points.back().running;
    its.now.running = std::max(its.now.running + work - shown, least);
    its.now.asleep += static_cast<double>(get<"folded_stretch", "asleep_ns">(each));
    enter(each, its.doing);
    break;
  }
  case id_of("thread_create"): {
    lane& its = caught_up(each);
    end_tenancy(its);
    if (tenancies_.size() >= most_threads) break;
    const std::uint64_t thread = get<"thread_create", "tid">(each) & ~unseen_thread_bit;
    its.tenant = &tenancies_.emplace(thread, tenancy{each.engine, its.now.time})->second;
    budget_.allow(2);
    add_point(its, true);
    break;
  }
  case id_of("engine_delete"):
    enter(each, nullptr);
    end_tenancy(lanes_[each.engine]);
    break;
  default: break;
  }
}

void engine_history::add_point(lane& its, bool is_kept) {
  its.next_point_at = its.now.time + budget_.spacing();
  if (budget_.is_spent() && !is_kept) return;
  its.past.points.push_back(its.now);
  its.past.points.back().is_kept = is_kept ? 1 : 0;
  budget_.count_one([this](double spacing) {
    std::size_t dropped = 0;
    for (lane& each : lanes_) dropped += each.past.thin(spacing);
    return dropped;
  });
}

/// Afterwards, so that a run costs nothing more.
void engine_history::count_wait_for_lock(lane& its) {
  if (its.before_lock && its.tenant != nullptr)
    its.tenant->waiting_for_locks += its.now.time - its.now.running - *its.before_lock;
  its.before_lock.reset();
}

void engine_history::end_tenancy(lane& its) {
  count_wait_for_lock(its);
  if (its.tenant == nullptr) return;
  its.tenant->to = its.now.time;
  its.tenant = nullptr;
  add_point(its, true);
}

void engine_history::finish(std::uint64_t end_time) {
  for (lane& its : lanes_) {
    catch_up(its, end_time);
    end_tenancy(its);
    its.past.points.push_back(its.now);
  }
}

const curve<engine_totals>& engine_history::of(std::uint16_t engine) const {
  static const curve<engine_totals> none;
  return engine < lanes_.size() ? lanes_[engine].past : none;
}

std::vector<tenancy> engine_history::tenancies_of(std::uint64_t thread) const {
  std::vector<tenancy> found;
  for (auto [each, end] = tenancies_.equal_range(thread); each != end; ++each)
    found.push_back(each->second);
  std::ranges::sort(found, {}, &tenancy::from);
  return found;
}

} // namespace tscope::eventlog
