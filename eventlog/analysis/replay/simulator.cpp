#include "analysis/replay/simulator.hpp"

#include <bit>
#include <cmath>
#include <limits>

namespace tscope::eventlog::replay {
namespace {

/// Folded tasks may have no span at all.
double length_of(const amounts& takes) {
  constexpr double widest = 1e6;
  return std::max(takes.span, takes.work / widest);
}

} // namespace

simulator::simulator(const step_graph& graph) : graph_(&graph), states_(graph.steps.size() + 1) {
  const std::vector<step>& steps = graph.steps;
  const auto for_each_link = [&](auto visit) {
    for (std::size_t index = steps.size(); index-- > 0;)
      for (const std::uint32_t earlier : {steps[index].after.own, steps[index].after.other})
        if (earlier != none) visit(states_[earlier], static_cast<std::uint32_t>(index));
  };
  for_each_link([&](step_state& earlier, std::uint32_t later) {
    ++earlier.first_successor;
    ++states_[later].predecessors;
  });
  // Each list is filled from its end.
  std::uint32_t links = 0;
  for (step_state& each : states_) each.first_successor = links += each.first_successor;
  successors_.resize(links);
  for_each_link([&](step_state& earlier, std::uint32_t later) {
    successors_[--earlier.first_successor] = later;
  });

  std::uint64_t latest = 0;
  for (const step& each : steps) latest = std::max(each.began_at, latest);
  const auto low_bits = std::bit_width(latest >> 32U);
  const std::array costs{0.0, graph.costs.wake_up, graph.costs.barrier};
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const step& each = steps[index];
    const activity& doing = graph.activities[each.activity];
    step_state& state = states_[index];
    state.other_or_order =
        doing.is_task ? static_cast<std::uint32_t>(each.began_at >> low_bits) : each.after.other;
    state.lock = doing.lock;
    state.is_task = doing.is_task;
    state.is_killed = each.is_killed;
    state.sleeps_in_lock = doing.sleeps_in_lock;
    state.hand_over_cost =
        each.repeats * static_cast<float>(doing.is_task
                                              ? graph.costs.steal
                                              : costs.at(static_cast<std::size_t>(each.after.by)));
    if (doing.lock != activity::no_lock && doing.lock >= locks_.size())
      locks_.resize(doing.lock + 1U);
  }
}

/// A hand-over costs only where it leaves a core idle.
void simulator::make_ready(std::uint32_t index, std::uint32_t cause) {
  step_state& state = states_[index];
  state.cause = cause;
  if (state.is_task)
    ready_tasks_.push(std::uint64_t{state.other_or_order} << 32U | index);
  else if (state.hand_over_cost != 0 && cause == state.other_or_order && cores_ > 1 &&
           demand_ + 1 <= cores_)
    timers_.push({now_ + static_cast<double>(state.hand_over_cost), index, stage::starts});
  else
    start(index);
}

void simulator::start(std::uint32_t index) {
  step_state& state = states_[index];
  const amounts& takes = takes_[index];
  state.released_at = 0;
  if (state.lock != activity::no_lock) {
    lock_state& lock = locks_[state.lock];
    const double held = takes.held + (state.sleeps_in_lock ? takes.delay : 0);
    if (lock.free_at > now_ && lock.free_at + held > now_ + takes.delay + takes.span)
      state.cause = lock.last_holder;
    const double cost = cores_ > 1 ? graph_->costs.lock : 0;
    state.released_at = (lock.free_at > now_ ? lock.free_at + cost : now_) + held;
    lock = {state.released_at, index};
  }
  if (takes.delay > 0)
    timers_.push({now_ + takes.delay, index, stage::works});
  else
    begin_work(index);
}

void simulator::begin_work(std::uint32_t index) {
  const amounts& takes = takes_[index];
  const double length = length_of(takes);
  if (length <= 0) {
    end_work(index);
    return;
  }
  demand_ += takes.work / length;
  if (demand_ + 1 > cores_) had_cores_to_spare_ = false;
  running_.push({progress_ + length, index, stage::ends});
}

void simulator::end_work(std::uint32_t index) {
  if (states_[index].released_at > now_)
    timers_.push({states_[index].released_at, index, stage::ends});
  else
    ending_.push_back(index);
}

void simulator::end(std::uint32_t index) {
  step_state& state = states_[index];
  state.ended_at = now_;
  state.idle_before = idle_;
  if (!state.is_killed) last_to_end_ = index;
  if (state.is_task) ++idle_workers_;
  if (takes_[index].work > 0) ++workers_at_hand_;
  for (std::uint32_t link = state.first_successor; link < states_[index + 1].first_successor;
       ++link)
    if (--states_[successors_[link]].awaited == 0) make_ready(successors_[link], index);
}

void simulator::hand_out_tasks() {
  while (!ready_tasks_.empty() && idle_workers_ > arriving_workers_) {
    const auto next = static_cast<std::uint32_t>(ready_tasks_.top());
    const double cost = cores_ > 1 ? static_cast<double>(states_[next].hand_over_cost) : 0;
    if (workers_at_hand_ == 0 && cost != 0) {
      // The task stays on offer, since another worker may come to it first.
      if (arriving_workers_ >= ready_tasks_.size()) break;
      ++arriving_workers_;
      timers_.push({now_ + cost, next, stage::worker_arrives});
      continue;
    }
    ready_tasks_.pop();
    --idle_workers_;
    if (workers_at_hand_ != 0) --workers_at_hand_;
    start(next);
  }
  if (idle_workers_ <= arriving_workers_) had_cores_to_spare_ = false;
  workers_at_hand_ = 0;
}

/// Goes on to the next moment at which anything happens, and takes all that does. It ends even if
/// a what-if has made a time not a number.
void simulator::advance() {
  constexpr double never = std::numeric_limits<double>::infinity();
  const double slowdown = std::max(demand_ / cores_, 1.0);
  const double before = now_;
  const double work_ends =
      running_.empty() ? never : now_ + (running_.top().at - progress_) * slowdown;
  if (running_.empty() || (!timers_.empty() && timers_.top().at < work_ends)) {
    progress_ += (timers_.top().at - now_) / slowdown;
    now_ = timers_.top().at;
  } else {
    progress_ = running_.top().at;
    now_ = work_ends;
  }
  idle_ += std::max(cores_ - demand_, 0.0) * (now_ - before);
  while (!running_.empty() && !(running_.top().at > progress_)) {
    const std::uint32_t index = running_.top().step;
    running_.pop();
    demand_ = running_.empty() ? 0 : demand_ - takes_[index].work / length_of(takes_[index]);
    end_work(index);
  }
  while (!timers_.empty() && !(timers_.top().at > now_)) {
    const timer due = timers_.top();
    timers_.pop();
    switch (due.next) {
    case stage::starts: start(due.step); break;
    case stage::works: begin_work(due.step); break;
    case stage::ends: ending_.push_back(due.step); break;
    case stage::worker_arrives: --arriving_workers_; ++workers_at_hand_;
    }
  }
}

double simulator::run(const std::vector<amounts>& takes, double cores) {
  takes_ = takes.data();
  cores_ = cores;
  now_ = progress_ = demand_ = idle_ = 0;
  idle_workers_ = static_cast<std::size_t>(std::ceil(cores));
  workers_at_hand_ = 1;
  last_to_end_ = none;
  had_cores_to_spare_ = cores > 1;
  std::ranges::fill(locks_, lock_state{});
  for (std::uint32_t index = 0; index < takes.size(); ++index) {
    states_[index].awaited = states_[index].predecessors;
    if (states_[index].awaited == 0) make_ready(index, none);
  }
  for (;;) {
    while (!ending_.empty()) {
      const std::uint32_t index = ending_.back();
      ending_.pop_back();
      end(index);
    }
    hand_out_tasks();
    if (!ending_.empty()) continue;
    if (running_.empty() && timers_.empty()) break;
    advance();
  }
  return last_to_end_ != none ? states_[last_to_end_].ended_at : 0;
}

std::vector<path_step> simulator::critical_path(const std::vector<amounts>& takes) const {
  std::vector<path_step> path;
  double reached = last_to_end_ != none ? states_[last_to_end_].ended_at : 0;
  double idle = last_to_end_ != none ? states_[last_to_end_].idle_before : 0;
  for (std::uint32_t index = last_to_end_; index != none; index = states_[index].cause) {
    const step_state& state = states_[index];
    const double from = state.cause != none ? std::min(states_[state.cause].ended_at, reached) : 0;
    double left = std::exchange(reached, from) - from;
    const auto take = [&left](double most) {
      const double part = std::min(most, left);
      left -= part;
      return part;
    };
    const amounts& its = takes[index];
    const double under_lock = take(its.held + (state.sleeps_in_lock ? its.delay : 0));
    const double delay = take(state.sleeps_in_lock ? 0 : its.delay);
    const double work = take(std::max(its.span - its.held, 0.0));
    const double hand_over = take(static_cast<double>(state.hand_over_cost));
    const double idle_before =
        state.cause != none ? std::min(states_[state.cause].idle_before, idle) : 0;
    path.push_back({index, hand_over, delay, under_lock, work + left,
                    std::exchange(idle, idle_before) - idle_before});
  }
  return path;
}

} // namespace tscope::eventlog::replay
