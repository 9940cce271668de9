// How many contexts there were, and what the log leaves unsaid about their causes.
#pragma once

#include "timeline/graph/signals.hpp"

namespace tscope::eventlog {

struct context_figures {
  std::uint64_t created = 0;
  level alive;
  level runnable;
  /// Waits whose causes no log holds.
  std::uint64_t unexplained_waits = 0;
  /// The time in those that another thread may have ended.
  std::uint64_t in_unknown_waits = 0;
  /// Engines on which a context ran that neither another context nor a spark led to.
  unsigned engines_with_roots = 0;
};

class context_meter {
public:
  explicit context_meter(unsigned engines) : has_root_(engines) {}

  void on(instant /*at*/, context_appeared /*appeared*/) {
    ++figures_.created;
    figures_.alive.rise();
  }

  void on(instant /*at*/, const counts_folded& counts) {
    figures_.created += counts.tasks;
    figures_.unexplained_waits += counts.unexplained_waits;
    figures_.in_unknown_waits += counts.in_unknown_waits;
  }

  void on(const graph::state_changed& changed) {
    const graph::context& self = *changed.of;
    if (changed.from == context_state::runnable) figures_.runnable.fall();
    if (self.state == context_state::runnable) figures_.runnable.rise();
    if (self.state == context_state::gone) figures_.alive.fall();
    if (changed.from != context_state::running || self.why.is_preemption()) return;
    if (!self.has_cause && !has_root_[self.engine]) {
      has_root_[self.engine] = true;
      ++figures_.engines_with_roots;
    }
  }

  void on(const graph::wait_ended& ended) {
    const graph::context& self = *ended.of;
    if (ended.cause != nullptr || ended.has_timed_out || ended.is_cut_short || ended.is_idle ||
        ended.is_outside)
      return;
    if (may_have_a_waker(self.why.status, self.why.detail))
      figures_.in_unknown_waits += ended.wait.to - ended.wait.from;
    if (needs_a_waker(self.why.status, self.why.detail) && self.awaited_future == 0)
      ++figures_.unexplained_waits;
  }

  void forget_counts() {
    figures_.created = 0;
    figures_.alive.forget_peak();
    figures_.runnable.forget_peak();
  }

  [[nodiscard]] const context_figures& figures() const { return figures_; }

private:
  std::vector<bool> has_root_; ///< by engine
  context_figures figures_;
};

} // namespace tscope::eventlog
