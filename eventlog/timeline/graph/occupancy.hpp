// How many contexts wanted a CPU as the run went on, which tells what a wait held up.
#pragma once

#include "timeline/graph/records.hpp"

namespace tscope::eventlog::graph {

class occupancy {
public:
  occupancy(double cpus, std::uint64_t start) : cpus_(cpus), now_(start), stalled_since_(start) {}

  [[gnu::always_inline]] void note(context& self, context_state from) {
    advance_to(self.since);
    const bool was_active = is_active(from, self.why);
    const bool is_active_now = is_active(self.state, self.why);
    if (from == context_state::running) {
      self.spare_at_stop = with_spare_cpu_;
      --running_;
    }
    if (self.state == context_state::running) ++running_;
    if (is_waiting(self.state, self.why)) ++waiting_;
    if (is_waiting(from, self.why)) --waiting_;
    if (self.why.detail == stop_detail::tracer) [[unlikely]]
      held_by_tracer_ +=
          (self.state == context_state::blocked ? 1 : 0) - (from == context_state::blocked ? 1 : 0);
    if (is_active_now && !was_active) ++active_;
    if (was_active && !is_active_now && --active_ == 0) {
      stalled_since_ = now_;
    }
    if (self.pays_for_spin && was_active != is_active_now) [[unlikely]]
      note_payer(is_active_now);
    if (self.why.detail == stop_detail::spin) [[unlikely]]
      spinners_ +=
          (is_waiting(self.state, self.why) ? 1 : 0) - (is_waiting(from, self.why) ? 1 : 0);
    if (was_active != is_active_now) (is_active_now ? last_to_start_ : last_to_stop_) = &self;
  }

  /// An active context has begun or ceased to pay for spinning, in which it wants no CPU.
  void note_payer(bool has_begun) { payers_ += has_begun ? 1 : -1; }

  void advance_to(std::uint64_t time) {
    if (time <= now_) return;
    if (has_spare_cpu()) with_spare_cpu_ += time - now_;
    on_cpus_ = on_cpus_by(time);
    if (active_ == 0 && (waiting_ == 0 || held_by_tracer_ != 0)) untraced_ += time - now_;
    if (active_ == 0 && held_by_tracer_ != 0) in_tracer_ += time - now_;
    now_ = time;
  }

  [[nodiscard]] bool has_spare_cpu() const { return active_ - payers_ < cpus_; }
  [[nodiscard]] int active() const { return active_; }
  /// Whether two are on CPUs at this moment.
  [[nodiscard]] bool runs_several() const { return running_ > 1 && cpus_ > 1; }
  [[nodiscard]] int spinning() const { return payers_ + spinners_; }
  [[nodiscard]] context* last_to_stop() const { return last_to_stop_; }
  /// For how long no context has been able to run.
  [[nodiscard]] std::uint64_t stall() const { return active_ == 0 ? now_ - stalled_since_ : 0; }

  /// One that is active, if the last to start still is, and otherwise the last to stop. Or null.
  [[nodiscard]] context* latest() const {
    return last_to_start_ != nullptr && is_active(last_to_start_->state, last_to_start_->why)
               ? last_to_start_
               : last_to_stop_;
  }

  /// The CPU time of all contexts up to then, or up to now if that is later.
  [[nodiscard]] double on_cpus_by(std::uint64_t time) const {
    return on_cpus_ +
           std::min<double>(running_, cpus_) * static_cast<double>(time - std::min(now_, time));
  }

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
  int running_ = 0;
  int waiting_ = 0;
  int payers_ = 0;
  /// Those that are stopped for it.
  int spinners_ = 0;
  int held_by_tracer_ = 0;
  context* last_to_start_ = nullptr;
  context* last_to_stop_ = nullptr;
  double on_cpus_ = 0;
  std::uint64_t with_spare_cpu_ = 0;
  std::uint64_t untraced_ = 0;
  std::uint64_t in_tracer_ = 0;
};

} // namespace tscope::eventlog::graph
