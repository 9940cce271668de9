// Makes steps of the strands and edges. Work gathers at a context's head, and becomes a step where
// an edge meets it or its activity changes.
#pragma once

#include "analysis/replay/loop_recorder.hpp"
#include "analysis/replay/step_store.hpp"
#include "timeline/graph/occupancy.hpp"
#include "timeline/graph/recent_work.hpp"

namespace tscope::eventlog::replay {

class step_recorder {
public:
  /// The clock and `recent` must outlive it, and the latter must see each strand first.
  step_recorder(time_window window, unsigned engines, double cpus, const work_clock& clock,
                const graph::recent_work& recent);
  step_recorder(const step_recorder&) = delete;
  step_recorder& operator=(const step_recorder&) = delete;

  /// Before any work. It must outlive the recorder.
  void watch(const graph::occupancy& cpus) { occupancy_ = &cpus; }

  void count_ranks(std::size_t ranks) { do_ranks_share_cpus_ = static_cast<double>(ranks) > cpus_; }

  void on(graph::node_added /*added*/) { points_.emplace_back(); }
  void on(graph::path_began began);
  void on(graph::path_ended ended) { flush(points_[ended.at]); }
  void on(graph::path_killed killed);

  [[gnu::always_inline]] void on(const graph::strand& work) {
    const auto time = static_cast<double>(static_cast<std::int64_t>(work.cpu_time));
    const auto span = static_cast<double>(static_cast<std::int64_t>(work.span));
    lane& its = add_work(*work.of, work.folded, time, span);
    if (work.folded != folded_part::no) [[unlikely]]
      note_folded(its, work);
    else if (work.of->part.conjunction_id == 0)
      note_crowding(its, work);
    points_[work.of->head].reached = work.to;
  }

  [[gnu::always_inline]] void on(const graph::edge& link) {
    if (link.kind == graph::edge_kind::hand_over) return;
    point& from = points_[link.from];
    point& to = points_[link.to];
    const std::uint32_t cause = settle(from);
    const bool wakes =
        link.kind == graph::edge_kind::wake_up || link.kind == graph::edge_kind::spawn;
    const hand_over otherwise =
        link.kind == graph::edge_kind::spin || link.kind == graph::edge_kind::message
            ? hand_over::free
            : hand_over::barrier;
    const hand_over by = wakes ? hand_over::wake_up : otherwise;
    if (has_barriers_) [[unlikely]]
      measure_barrier(from, to);
    to.reached = link.is_first ? from.reached : std::max(from.reached, to.reached);
    if (link.is_first)
      to.after = {none, cause, by};
    else
      depend(to, cause, by);
  }

  void on(const graph::state_changed& changed);
  void on(const graph::spark_offered& offer) {
    if (const seat taken = lane_at(offer.by->head).in_round; loops_.is_open(taken)) [[unlikely]]
      loops_.note_task(taken);
  }
  void on(const graph::spark_ended& ended) {
    if (ended.fate != graph::spark_fate::taken_back) begin_task(ended);
  }

  void on(const graph::folded_branch& branch);
  void on(const graph::summed<site_folded>& folded);

  void on(const graph::lock_wait_began& /*began*/) { ++lock_waiters_; }
  void on(const graph::wait_ended& ended);
  void on(const graph::spun& spin) {
    if (spin.awaited == nullptr)
      delay(lane_at(spin.of->head), spin.during, spin.during.to - spin.during.from);
  }
  void on(const graph::hold_ended& ended);
  void on(const graph::short_holds& more);

  void on(const graph::round_began& began);
  void on(const graph::in_round<work_share_began>& began);
  void on(const graph::in_round<chunks_run>& chunks);
  void on(const graph::member_arrived& arrival);
  void on(const graph::round_ended& ended);

  /// `held` is the lock that the context holds, or null.
  void add_sample(const graph::context& doer, const event& sample, const cost_centre_table& centres,
                  const graph::lock* held);

  /// After the builder has finished. `span` is the run's.
  step_graph finish(std::uint64_t span);

private:
  /// A time on a lock that the log gave only afterwards, and that later steps make up for.
  struct owed_hold {
    std::uint16_t lock;
    double time;
  };

  /// The last sleep or timeout, which may yet turn out to be one of a polling loop.
  struct last_sleep {
    double length = 0;
    double stall = 0;
    std::uint32_t stalled_after = none;
    /// All of it is the delay that has gathered, and not only its stall.
    bool is_whole = false;
    double work_before = 0;
  };

  /// What has gathered at a context's head.
  struct lane {
    graph::node head = graph::no_node;
    activity doing;
    amounts gathered;
    /// The times behind its `leeway`.
    double unexplained = 0;
    double unproven = 0;
    double crowded = 0;
    double woke_after = 0;
    double ended_after = 0;
    /// How many times in a row it has left its CPU again at once.
    unsigned brief_turns = 0;
    seat in_round;
    /// Its latest wait, if that was at a barrier and has yet to be measured.
    time_window at_barrier{0, 0};

    /// `occupancy::with_spare_cpu` at the start of its present strand.
    std::uint64_t spare_before = 0;
    std::uint64_t delayed_from = 0;
    last_sleep slept;
    std::vector<owed_hold> owed;
    std::vector<std::uint32_t> stacks;
    std::uint32_t sample_group = none;
  };

  /// What leads to a node.
  struct point {
    step_links after;
    /// Its lane has gathered something.
    bool is_open = false;
    /// When the last work that leads here ended.
    std::uint64_t reached = 0;
    lane* its_lane = nullptr;
  };

  struct engine {
    const graph::context* running = nullptr;
    std::uint64_t running_since = 0;
    std::optional<std::uint64_t> idle_since;
    /// The key of its latest folded work.
    std::uint64_t folded_in = 0;
  };

  [[gnu::always_inline]] lane& lane_at(graph::node head) {
    lane* known = points_[head].its_lane;
    return known != nullptr ? *known : add_lane(head);
  }
  lane& add_lane(graph::node head);

  [[gnu::always_inline]] lane& add_work(const graph::context& doer, folded_part folded, double work,
                                        double span) {
    lane& its = lane_at(doer.head);
    const graph::piece& part = doer.part;
    const activity doing{doer.thread, static_cast<std::uint16_t>(part.place->index),
                         static_cast<std::uint16_t>(doer.scope != nullptr ? doer.scope->index : 0),
                         part.is_task || (part.conjunction_id != 0 && !part.place->is_of_team),
                         folded};
    if (doing != its.doing) {
      if (its.gathered.work != 0) make_step(its);
      its.doing = doing;
    }
    its.gathered.work += work;
    its.gathered.span += span;
    points_[doer.head].is_open = true;
    return its;
  }

  void flush(point& at) {
    if (at.is_open) make_step(*at.its_lane);
  }
  /// Unless nothing has gathered.
  void make_step(lane& its);
  void place_samples(lane& its, std::uint32_t step);

  /// The one step that all that leads to the node ends with.
  [[gnu::always_inline]] std::uint32_t settle(point& at) {
    flush(at);
    const std::uint32_t own = at.after.own;
    const std::uint32_t other = at.after.other;
    if (own == none || other == none) return std::min(own, other);
    const std::uint32_t joined = store_.join(own, other);
    if (joined != own && joined != other) at.after = {.own = joined};
    return joined;
  }

  [[gnu::always_inline]] void depend(point& at, std::uint32_t on, hand_over by) {
    step_links& after = at.after;
    if (on == none || on == after.own || on == after.other) return;
    flush(at);
    if (after.own == none)
      after = {after.other, on, by};
    else
      after = {after.own, store_.join(after.other, on), by};
  }

  void measure_barrier(const point& from, const point& to);
  void begin_task(const graph::spark_ended& ended);

  void note_folded(const lane& its, const graph::strand& work);
  void note_waking(lane& its, std::uint64_t time);
  void note_turn(const graph::context& stopped);
  void note_crowding(lane& its, const graph::strand& work) const;
  void delay(lane& its, time_window wait, std::uint64_t length);
  void keep_stall(lane& its, const last_sleep& wait);
  last_sleep sleep_in(const graph::wait_ended& ended);
  bool end_poll(lane& its);
  void keep_sleep(lane& its, const graph::wait_ended& ended, bool was_polling);
  void keep_transfer(lane& its, const graph::wait_ended& ended);
  void measure_wake_up(const graph::wait_ended& ended);
  [[nodiscard]] std::optional<std::uint64_t> outside_part(const graph::wait_ended& ended) const;
  static void owe(lane& its, std::uint32_t lock, double time);
  /// The step's activity, with its lock and its delay.
  static activity settle_hold_and_delay(lane& its);

  step_graph graph_;
  step_store store_;
  loop_recorder loops_;
  const graph::occupancy* occupancy_ = nullptr;
  const work_clock* clock_;
  graph::work_in_holds holds_;
  time_window window_;
  double cpus_;
  std::vector<point> points_; ///< by node
  std::deque<lane> lanes_;
  std::vector<engine> engines_;
  std::size_t folded_sums_kept_ = 0;
  bool has_barriers_ = false;
  bool do_ranks_share_cpus_ = false;
  std::uint64_t lock_waiters_ = 0;
  /// The releases of locks while any context waited for one, and the time until a waiter ran.
  std::uint64_t awaited_releases_ = 0;
  std::uint64_t after_releases_ = 0;
  moments wake_ups_;
  moments barriers_;
  moments steals_;
};

} // namespace tscope::eventlog::replay
