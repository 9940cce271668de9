// Work, edges, teams and samples.
#include "analysis/replay/step_recorder.hpp"

#include <cmath>

namespace tscope::eventlog::replay {

step_recorder::step_recorder(time_window window, unsigned engines, double cpus,
                             const work_clock& clock, const graph::recent_work& recent)
    : store_(graph_, window.to - window.from, engines), loops_(graph_), clock_(&clock),
      holds_(recent), window_(window), cpus_(cpus), engines_(engines) {}

step_recorder::lane& step_recorder::add_lane(graph::node head) {
  lane& fresh = lanes_.emplace_back();
  fresh.head = head;
  points_[head].its_lane = &fresh;
  return fresh;
}

void step_recorder::on(graph::path_began began) {
  lane& its = lane_at(began.at);
  points_[began.at] = {.after = {}, .its_lane = &its};
  its.gathered = {};
  its.in_round = {};
  its.at_barrier = {0, 0};
  its.slept = {};
  its.woke_after = 0;
  its.owed.clear();
}

void step_recorder::on(graph::path_killed killed) {
  flush(points_[killed.at]);
  store_.mark_killed(points_[killed.at].after.own);
}

void step_recorder::note_crowding(lane& its, const graph::strand& work) const {
  const std::uint64_t spare = occupancy_->with_spare_cpu() - its.spare_before;
  its.spare_before += spare;
  its.ended_after = occupancy_->on_cpus_by(work.to);
  if (const std::uint64_t length = work.to - work.from; spare < length)
    its.crowded += static_cast<double>(work.cpu_time) * ratio(length - spare, length);
}

void step_recorder::make_step(lane& its) {
  point& at = points_[its.head];
  at.is_open = false;
  const amounts& takes = its.gathered;
  if (takes.work + takes.span + takes.delay == 0) return;
  const bool is_plain = takes.delay == 0 && its.owed.empty();
  const std::uint32_t fresh =
      store_.add(is_plain ? its.doing : settle_hold_and_delay(its), takes, at.after);
  if (fresh != none) {
    at.after = {.own = fresh};
    graph_.steps[fresh].open = {static_cast<float>(its.unexplained),
                                static_cast<float>(std::min(ratio(its.unproven, takes.delay), 1.0)),
                                static_cast<float>(std::min(ratio(its.crowded, takes.work), 1.0)),
                                static_cast<float>(its.woke_after),
                                static_cast<float>(its.ended_after)};
    graph_.steps[fresh].size_class = size_class_of(takes.work);
    graph_.steps[fresh].began_at = at.reached - std::min(whole_number(takes.work), at.reached);
  } else if (at.after.by == hand_over::wake_up && at.after.own != none) {
    // The steps that stand for this one have wake-ups of their own.
    at.after = {.own = at.after.own};
  }
  if (loops_.is_open(its.in_round)) loops_.add_step(its.in_round, fresh, takes.work);
  if (!its.stacks.empty() || its.sample_group != none) [[unlikely]]
    place_samples(its, fresh);
  its.gathered = {};
  its.unexplained = its.unproven = its.crowded = 0;
  its.slept.length = 0;
}

/// From the last arrival, or the region's beginning, to the run of one who waited for that.
void step_recorder::measure_barrier(const point& from, const point& to) {
  if (to.its_lane == nullptr) return;
  time_window& wait = to.its_lane->at_barrier;
  if (!wait.has(from.reached)) return;
  barriers_.add(std::min(wait.to - from.reached, threshold::longest_hand_over));
  wait = {0, 0};
}

/// Work from before stays apart, since it was no part of what the threads share from now on.
void step_recorder::note_waking(lane& its, std::uint64_t time) {
  if (its.gathered.work >= threshold::less_than_a_slice) make_step(its);
  its.woke_after = occupancy_->on_cpus_by(time);
}

/// A thread that only yields whenever it gets a CPU is runnable, but has no work.
void step_recorder::note_turn(const graph::context& stopped) {
  lane& its = lane_at(stopped.head);
  const bool is_brief =
      static_cast<double>(stopped.since - engines_[stopped.engine].running_since) <
      threshold::less_than_a_slice;
  its.brief_turns = is_brief ? its.brief_turns + 1 : 0;
  if (its.brief_turns > threshold::brief_turns_of_a_start) note_waking(its, stopped.since);
}

void step_recorder::on(const graph::state_changed& changed) {
  const graph::context& self = *changed.of;
  if (changed.from == context_state::running) {
    engines_[self.engine].running = nullptr;
    engines_[self.engine].idle_since = self.since;
    note_turn(self);
  } else if (self.state == context_state::running) {
    engines_[self.engine].running = &self;
    engines_[self.engine].running_since = self.since;
    lane_at(self.head).spare_before = occupancy_->with_spare_cpu();
  }
}

/// An engine that was idle took a while to notice it. A busy one went on to it after its last.
void step_recorder::begin_task(const graph::spark_ended& ended) {
  const engine& taker = engines_[ended.at.engine];
  if (taker.running == nullptr || !taker.idle_since ||
      static_cast<double>(engines_.size()) > std::ceil(cpus_))
    return;
  const std::uint64_t offered_at = ended.ended->created_at;
  if (*taker.idle_since > offered_at) {
    const auto search =
        static_cast<double>(std::min(ended.at.time - *taker.idle_since, threshold::longest_search));
    add_work(*taker.running, folded_part::no, search, 0);
  } else if (ended.fate == graph::spark_fate::stolen) {
    steals_.add(std::min(ended.at.time - offered_at, threshold::longest_hand_over));
  }
}

void step_recorder::note_folded(const lane& its, const graph::strand& work) {
  if (work.folded == folded_part::in_sites && work.cpu_time != 0 && loops_.is_open(its.in_round))
    loops_.note_task(its.in_round);
  constexpr std::size_t most_keys = 30'000;
  const std::uint64_t key = its.doing.base_key();
  engines_[work.of->engine].folded_in = key;
  if (graph_.folded.size() < most_keys || graph_.folded.contains(key))
    graph_.folded[key].work += static_cast<double>(work.cpu_time);
}

void step_recorder::on(const graph::folded_branch& branch) {
  lane& its = lane_at(branch.at);
  points_[branch.at].is_open = true;
  its.doing = activity{.place = static_cast<std::uint16_t>(branch.place->index),
                       .folded = folded_part::in_sites};
  its.gathered.span += static_cast<double>(branch.length);
}

void step_recorder::on(const graph::summed<site_folded>& folded) {
  constexpr std::size_t most_sums = 200'000;
  const auto known = graph_.folded.find(engines_[folded.engine].folded_in);
  if (known == graph_.folded.end()) return;
  const auto add = [&](std::map<std::uint32_t, double>& sums, std::uint64_t work) {
    if (work != 0 && (sums.contains(folded.place->index) || folded_sums_kept_++ < most_sums))
      sums[folded.place->index] += static_cast<double>(work);
  };
  add(known->second.by_site, folded.sums.own_work);
  add(known->second.by_scope, folded.sums.own_in_scope);
}

/// A region inside another has one thread, unless the program asks otherwise.
void step_recorder::on(const graph::round_began& began) {
  lane& its = lane_at(began.of->head);
  if (began.region->outer.conjunction_id != 0 || loops_.is_open(its.in_round)) return;
  make_step(its);
  its.in_round = loops_.join(*began.of, *began.region);
}

void step_recorder::on(const graph::in_round<work_share_began>& began) {
  lane& its = lane_at(began.of->head);
  if (its.in_round.slot != began.region->slot || !loops_.is_open(its.in_round)) return;
  if (loops_.changes_section(its.in_round, began.what)) make_step(its);
  loops_.note(its.in_round, *began.of, began.what);
}

void step_recorder::on(const graph::in_round<chunks_run>& chunks) {
  if (chunks.of->since <= window_.from) return;
  const seat taken = lane_at(chunks.of->head).in_round;
  if (taken.slot == chunks.region->slot && loops_.is_open(taken))
    loops_.note(taken, *chunks.of, chunks.what);
}

void step_recorder::on(const graph::member_arrived& arrival) {
  lane& its = lane_at(arrival.of->head);
  if (its.in_round.slot != arrival.region->slot || !loops_.is_open(its.in_round)) return;
  make_step(its);
  loops_.note(std::exchange(its.in_round, {}), arrival);
}

void step_recorder::on(const graph::round_ended& ended) {
  loops_.end_round(*ended.region);
}

void step_recorder::add_sample(const graph::context& doer, const event& sample,
                               const cost_centre_table& centres, const graph::lock* held) {
  sample_table& samples = graph_.samples;
  const std::uint32_t stack = samples.stack_of(sample, centres);
  if (held != nullptr) {
    samples.count_under_lock(held->slot, stack);
    return;
  }
  lane& its = add_work(doer, lane_at(doer.head).doing.folded, 0, 0);
  its.stacks.push_back(stack);
  if (its.sample_group == none && its.stacks.size() < sample_table::enough) return;
  if (its.sample_group == none) its.sample_group = samples.new_group();
  for (const std::uint32_t each : its.stacks) samples.count(its.sample_group, each);
  its.stacks.clear();
}

void step_recorder::place_samples(lane& its, std::uint32_t step) {
  sample_table& samples = graph_.samples;
  for (const std::uint32_t each : its.stacks)
    samples.count_in_activity(its.doing.base_key(), size_class_of(its.gathered.work), each);
  its.stacks.clear();
  const std::uint32_t own = std::exchange(its.sample_group, none);
  if (step != none) graph_.steps[step].sample_group = own;
}

step_graph step_recorder::finish(std::uint64_t span) {
  for (lane& each : lanes_) make_step(each);
  store_.finish(span);
  graph_.untraced = static_cast<double>(occupancy_->untraced());
  graph_.in_tracer = static_cast<double>(occupancy_->in_tracer());
  graph_.costs = {wake_ups_.mean(), barriers_.mean(), steals_.mean(),
                  ratio(after_releases_, awaited_releases_)};
  return std::move(graph_);
}

} // namespace tscope::eventlog::replay
