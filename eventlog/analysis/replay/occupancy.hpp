// How many contexts wanted a CPU as the run went on, which tells what a wait held up.
#pragma once

#include "timeline/graph/signals.hpp"

namespace tscope::eventlog::replay {

class occupancy {
public:
  occupancy(double cpus, std::uint64_t start) : cpus_(cpus), now_(start), stalled_since_(start) {}

  [[gnu::always_inline]] void on(const graph::state_changed& changed) {
    const graph::context& self = *changed.of;
    advance_to(self.since);
    const bool was_active = is_active(changed.from, self.why);
    const bool is_active_now = is_active(self.state, self.why);
    if (is_waiting(self.state, self.why)) ++waiting_;
    if (is_waiting(changed.from, self.why)) --waiting_;
    if (self.why.detail == stop_detail::tracer) [[unlikely]]
      held_by_tracer_ += (self.state == context_state::blocked ? 1 : 0) -
                         (changed.from == context_state::blocked ? 1 : 0);
    if (is_active_now && !was_active) ++active_;
    if (was_active && !is_active_now && --active_ == 0) {
      stalled_since_ = now_;
      last_to_stop_ = self.head;
    }
  }

  void advance_to(std::uint64_t time) {
    if (time <= now_) return;
    if (has_spare_cpu()) with_spare_cpu_ += time - now_;
    if (active_ == 0 && (waiting_ == 0 || held_by_tracer_ != 0)) untraced_ += time - now_;
    if (active_ == 0 && held_by_tracer_ != 0) in_tracer_ += time - now_;
    now_ = time;
  }

  [[nodiscard]] bool has_spare_cpu() const { return active_ < cpus_; }
  /// For how long no context has been able to run, and the head of the last that could.
  [[nodiscard]] std::uint64_t stall() const { return active_ == 0 ? now_ - stalled_since_ : 0; }
  [[nodiscard]] graph::node last_to_stop() const { return last_to_stop_; }
  /// These three are totals so far.
  [[nodiscard]] std::uint64_t with_spare_cpu() const { return with_spare_cpu_; }
  [[nodiscard]] std::uint64_t untraced() const { return untraced_; }
  [[nodiscard]] std::uint64_t in_tracer() const { return in_tracer_; }

private:
  static bool is_active(context_state state, stop_reason why) {
    return state == context_state::running ||
           (state == context_state::runnable && why.is_preemption());
  }
  static bool is_waiting(context_state state, stop_reason why) {
    return (state == context_state::blocked || state == context_state::runnable) && why.is_wait();
  }

  double cpus_;
  std::uint64_t now_;
  std::uint64_t stalled_since_;
  int active_ = 0;
  int waiting_ = 0;
  int held_by_tracer_ = 0;
  graph::node last_to_stop_ = graph::no_node;
  std::uint64_t with_spare_cpu_ = 0;
  std::uint64_t untraced_ = 0;
  std::uint64_t in_tracer_ = 0;
};

} // namespace tscope::eventlog::replay
