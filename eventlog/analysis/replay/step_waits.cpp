// The members of `step_recorder` for waits and locks.
//
// A wait that another thread ends is an edge, and one for a lock comes out of the holds. Of the
// others, input, output and sleep stay as long as they were. A wait that is idle, or that nothing
// explains, would have ended sooner in a faster run. So it keeps only the stall that it ended.
#include "analysis/replay/step_recorder.hpp"

namespace tscope::eventlog::replay {

void step_recorder::delay(lane& its, time_window wait, std::uint64_t length) {
  if (length == 0) return;
  make_step(its);
  its.gathered.delay = static_cast<double>(length);
  its.delayed_from = wait.from;
  points_[its.head].is_open = true;
}

step_recorder::last_sleep step_recorder::sleep_in(const graph::wait_ended& ended) {
  return {static_cast<double>(ended.wait.to - ended.wait.from), static_cast<double>(ended.stall),
          ended.stall != 0 && ended.latest != graph::no_node ? settle(points_[ended.latest])
                                                             : none};
}

void step_recorder::keep_stall(lane& its, const last_sleep& wait) {
  if (wait.stall == 0) return;
  make_step(its);
  depend(points_[its.head], wait.stalled_after, hand_over::free);
  its.gathered.delay = wait.stall;
  its.delayed_from = time_window::no_end;
  points_[its.head].is_open = true;
}

/// Whether the context waits again with next to no work since a sleep. That one then keeps only its
/// stall.
bool step_recorder::end_poll(lane& its) {
  const last_sleep slept = std::exchange(its.slept, {});
  if (!graph::is_work_of_a_poll(its.gathered.work - slept.work_before, slept.length)) return false;
  if (slept.is_whole) {
    amounts since = std::exchange(its.gathered, {});
    since.delay = 0;
    keep_stall(its, slept);
    its.gathered += since;
    points_[its.head].is_open = true;
  }
  return true;
}

void step_recorder::keep_sleep(lane& its, const graph::wait_ended& ended, bool was_polling) {
  last_sleep sleep = sleep_in(ended);
  // With more cores, what it waited for might have come in time.
  const bool may_end_sooner =
      ended.has_timed_out && ratio(ended.beside_idle_cpu, sleep.length) < threshold::most;
  sleep.is_whole = !was_polling && !may_end_sooner;
  sleep.is_whole ? delay(its, ended.wait, ended.wait.to - ended.wait.from) : keep_stall(its, sleep);
  if (may_end_sooner && !was_polling) its.unexplained += sleep.length - sleep.stall;
  sleep.work_before = its.gathered.work;
  its.slept = sleep;
}

/// A rank that spins in a call does not show when it loses its CPU.
void step_recorder::keep_transfer(lane& its, const graph::wait_ended& ended) {
  const std::optional<mpi_call> call = ended.of->why.mpi();
  const bool is_sure = !do_ranks_share_cpus_ || ended.of->why.is_start_or_end_of_mpi() ||
                       (call && is_of_file(*call));
  const std::uint64_t length = ended.after_cause();
  const std::uint64_t kept = is_sure ? length : std::min(length, threshold::longest_hand_over);
  delay(its, ended.wait, kept);
  its.unexplained += static_cast<double>(length - kept);
}

void step_recorder::measure_wake_up(const graph::wait_ended& ended) {
  if (cpus_ <= 1 || !occupancy_->has_spare_cpu()) return;
  const std::uint64_t cost =
      std::min(ended.wait.to - ended.cause->time, threshold::longest_hand_over);
  if (ended.awaited != nullptr)
    after_releases_ += cost;
  else
    wake_ups_.add(cost);
}

/// The part that stays as it was, or nothing if the wait is not for the outside world.
std::optional<std::uint64_t> step_recorder::outside_part(const graph::wait_ended& ended) const {
  const stop_reason why = ended.of->why;
  const std::uint64_t length = ended.wait.to - ended.wait.from;
  if (is_transfer(why.status, why.detail) && why.detail != stop_detail::own_pipe)
    return clock_->wait_in_transfer(ended.of->engine, length);
  if (why.is_for_outside_world() || why.detail == stop_detail::disk ||
      why.is_start_or_end_of_mpi() || (why.mpi() && is_of_file(*why.mpi())))
    return length;
  // The rest may have been a wait for a CPU.
  if (why.detail == stop_detail::unknown) return ended.beside_idle_cpu;
  return std::nullopt;
}

void step_recorder::on(const graph::wait_ended& ended) {
  const stop_reason why = ended.of->why;
  lane& its = lane_at(ended.of->head);
  if (ended.awaited != nullptr) --lock_waiters_;
  const bool was_polling = end_poll(its);

  const bool is_roused =
      why.detail == stop_detail::idle && (ended.cause != nullptr || ended.has_timed_out);
  if (why.is_for_work_of_others() && !ended.is_cut_short && !is_roused) {
    if (why.detail != stop_detail::barrier || static_cast<double>(engines_.size()) > cpus_) return;
    its.at_barrier = ended.wait;
    has_barriers_ = true;
    return;
  }
  if (ended.has_messages) {
    keep_transfer(its, ended);
    return;
  }
  if (ended.cause != nullptr) {
    why == spinning
        ? keep_stall(its, {.stall = static_cast<double>(ended.wait.to - ended.cause->time)})
        : measure_wake_up(ended);
    return;
  }
  if (ended.awaited == nullptr) note_waking(its, ended.wait.to);
  const std::uint64_t length = ended.wait.to - ended.wait.from;
  if (ended.is_cut_short || ended.is_idle) {
    keep_stall(its, sleep_in(ended));
  } else if (ended.has_timed_out || why.status == stop_status::sleep) {
    keep_sleep(its, ended, was_polling);
  } else if (const auto outside = outside_part(ended)) {
    delay(its, ended.wait, *outside);
    if (!ended.is_outside && !why.mpi())
      its.unproven += static_cast<double>(*outside - std::min(ended.stall, *outside));
  } else {
    keep_stall(its, sleep_in(ended));
    // The waits for a lock whose holds are known come out of those.
    if (ended.awaited == nullptr || ended.awaited->released().time == 0)
      its.unexplained += static_cast<double>(length - ended.stall);
  }
}

void step_recorder::owe(lane& its, std::uint32_t lock, double time) {
  constexpr std::size_t most_locks = 8;
  if (time <= 0) return;
  const auto known = std::ranges::find(its.owed, lock, &owed_hold::lock);
  if (known != its.owed.end())
    known->time += time;
  else
    its.owed.push_back({static_cast<std::uint16_t>(lock), time});
  if (its.owed.size() > most_locks)
    its.owed.erase(std::ranges::min_element(its.owed, {}, &owed_hold::time));
}

/// A step has one lock at most.
activity step_recorder::settle_hold_and_delay(lane& its) {
  activity doing = its.doing;
  doing.has_delay = its.gathered.delay != 0;
  if (doing.lock != activity::no_lock || its.owed.empty()) return doing;
  const auto most = std::ranges::max_element(its.owed, {}, &owed_hold::time);
  doing.lock = most->lock;
  its.gathered.held = std::min(most->time, its.gathered.work);
  most->time -= its.gathered.held;
  if (most->time <= 0) its.owed.erase(most);
  return doing;
}

/// The hold becomes a step of its own, as far as its work is still at the head.
void step_recorder::on(const graph::hold_ended& ended) {
  if (lock_waiters_ != 0) ++awaited_releases_;
  if (ended.is_shared) return;
  lane& its = lane_at(ended.by->head);
  const auto work = static_cast<double>(holds_.of(ended, ended.held.from));
  const double held = std::min(work, its.gathered.work);
  const bool slept_in_it = its.gathered.delay != 0 && its.delayed_from >= ended.held.from &&
                           its.delayed_from != time_window::no_end;
  const double span = std::min(held, its.gathered.span);
  const amounts hold{held, span, slept_in_it ? its.gathered.delay : 0, held};
  its.gathered += {-hold.work, -hold.span, -hold.delay};
  make_step(its);
  its.gathered = hold;
  activity holding = its.doing;
  holding.lock = static_cast<std::uint16_t>(ended.of->slot);
  holding.sleeps_in_lock = slept_in_it;
  const activity outside = std::exchange(its.doing, holding);
  make_step(its);
  its.doing = outside;
  owe(its, ended.of->slot, work - held);
}

void step_recorder::on(const graph::short_holds& more) {
  if (more.sums.is_shared != 0) return;
  lane& its = lane_at(more.by->head);
  owe(its, more.of->slot, static_cast<double>(more.sums.held));
  make_step(its);
}

} // namespace tscope::eventlog::replay
