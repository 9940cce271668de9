// Finds the time in which one context runs alone, and sums it by the code that it belongs to.
#pragma once

#include "timeline/cpu/work_clock.hpp"
#include "timeline/graph/signals.hpp"
#include "timeline/graph/thread_table.hpp"

namespace tscope::eventlog {

/// Time in which one context ran alone, outside any conjunction or while its team had no work.
struct serial_stretch {
  enum class relation : std::uint8_t { none, inside, before, after, team };

  std::uint64_t time = 0;
  longest_stretch longest;
  /// Its scope if it had one. Otherwise the conjunction that it led up to,
  /// or at the end of the run came after. Null in a run with neither.
  const site* near = nullptr;
  relation is = relation::none;
  /// In a team, where the others waited for the longest stretch.
  const site* barrier = nullptr;
  /// The log says that it was in `single` or `master`.
  bool is_in_section = false;
  /// The part in which it made sparks, by a runtime's counters.
  std::uint64_t while_sparking = 0;
  samples_by_function samples;
  std::map<std::uint32_t, std::uint64_t> time_by_thread;

  void include(const serial_stretch& part);
};

class serial_meter {
public:
  /// The clock must outlive it.
  serial_meter(unsigned engines, const work_clock& clock, bool follows_counters = false)
      : clock_(&clock), running_(engines), counters_(follows_counters ? engines : 0) {}

  void on(const graph::strand& work) {
    if (work.of->state != context_state::running) [[unlikely]]
      return;
    if (work.has_folded_forks()) [[unlikely]] {
      if (work.of->part.place->index == 0 && work.place->index != 0) begin_parallel(*work.place);
    } else if (is_one_alone() && may_be_serial(*work.of)) {
      add(*work.of, work.scope, {work.from, work.to}, ratio(work.cpu_time, work.to - work.from));
    }
  }

  [[gnu::always_inline]] void on(const graph::state_changed& changed);

  /// Work that only keeps up with its input would gain nothing from more cores.
  void on(const graph::wait_ended& ended) {
    if (ended.cause == nullptr && working_ == 0 && ended.of->why.is_for_outside_world() &&
        ended.of->why.status == stop_status::read)
      replying_until_ =
          ended.wait.to + std::min(threshold::reply_to_wait * (ended.wait.to - ended.wait.from),
                                   threshold::longest_reply);
  }

  /// With a task on offer, its creator is not alone by choice.
  void on(graph::spark_offered offer) {
    if (offer.offered->conjunction_id == 0) alone_since_ = time_window::no_end;
  }

  void on(graph::conjunction_opened began) {
    if (began.by->part.place->index == 0) begin_parallel(*began.opened->place);
  }

  void on(const graph::member_arrived& arrival);

  /// Whoever runs while the others wait to collect is late, and not serial.
  void on(instant at, gc_requested requested);
  void on(instant at, gc_ended /*ended*/) {
    if (gc_leader_ == at.engine) end_gc_sync(at.time);
  }
  void on(instant at, const sparks_counted& counted);

  /// Where a sample of this engine counts, or null if it is not of serial code.
  serial_stretch* stretch_sampled_on(std::uint64_t engine);

  /// Longest first.
  std::vector<serial_stretch> finish();

private:
  static bool may_be_serial(const graph::context& doer) {
    return doer.part.place->index == 0 || doer.part.place->is_of_team;
  }

  static bool is_held_up(const graph::context& waiter) {
    return waiter.stopped_for_lock() ||
           (waiter.why.detail == stop_detail::disk && !waiter.why.is_finished());
  }

  [[nodiscard]] bool is_one_alone() const { return working_ == 1 && held_back_ == 0; }
  serial_stretch& stretch_of(const graph::context& doer, const site* scope);
  /// `rate` is the work in a nanosecond of it.
  void add(const graph::context& doer, const site* scope, time_window ran, double rate);
  void end_stretch_early(std::uint64_t now) {
    if (const graph::context* first = working_ == 1 ? running_[sum_of_working_] : nullptr;
        first != nullptr && may_be_serial(*first))
      add(*first, first->scope, {first->since, now},
          ratio(clock_->work_ahead(first->engine, now - first->since), now - first->since));
  }
  void end_gc_sync(std::uint64_t now);
  void begin_parallel(const site& conjunction);
  void close(const site* conjunction, serial_stretch::relation relation);
  serial_stretch& sum_for(const site* near, serial_stretch::relation is);

  const work_clock* clock_;
  std::vector<const graph::context*> running_; ///< by engine
  unsigned working_ = 0;
  /// The sum of the working engines' numbers, which names the engine when there is just one.
  std::size_t sum_of_working_ = 0;
  /// Contexts that have work, and wait for a CPU, a lock or the disk.
  unsigned held_back_ = 0;
  /// Nothing before this is serial time.
  std::uint64_t alone_since_ = 0;
  std::uint64_t replying_until_ = 0;
  std::uint16_t gc_leader_ = no_engine;

  /// An engine's counters tell of its time since their last reading.
  struct since_counters {
    std::uint64_t sparks_made = 0;
    std::map<const site*, std::uint64_t> alone; ///< by scope
  };
  std::vector<since_counters> counters_;

  time_window current_{0, 0};
  const site* last_conjunction_ = nullptr;
  /// Only the end of the round tells whether this was serial code, or the end of an uneven loop.
  serial_stretch in_team_;
  std::map<const site*, serial_stretch> open_; ///< by scope
  std::map<std::pair<std::uint32_t, serial_stretch::relation>, serial_stretch> closed_;
};

inline void serial_meter::on(const graph::state_changed& changed) {
  const graph::context& self = *changed.of;
  const std::uint64_t now = self.since;
  if (self.state == context_state::running) {
    // A second engine starts, so the serial stretch ends in the middle of a strand.
    end_stretch_early(now);
    if (gc_leader_ == self.engine) [[unlikely]]
      end_gc_sync(now);
    running_[self.engine] = &self;
    ++working_;
    sum_of_working_ += self.engine;
  }
  if (changed.from == context_state::running) {
    running_[self.engine] = nullptr;
    --working_;
    sum_of_working_ -= self.engine;
    if (!self.why.is_preemption()) alone_since_ = now;
    if (is_held_up(self) || self.why.is_preemption()) ++held_back_;
  }
  if (changed.from == context_state::runnable && (self.why.is_preemption() || self.why.is_wait()))
    --held_back_;
  if (self.state == context_state::runnable && self.why.is_wait()) ++held_back_;
  if (changed.from == context_state::blocked && is_held_up(self)) {
    --held_back_;
    alone_since_ = now;
  }
}

} // namespace tscope::eventlog
