// Where each engine's time goes.
#pragma once

#include "timeline/graph/signals.hpp"

namespace tscope::eventlog {

/// As JSON keys, in the order of `engine_state`.
inline constexpr std::array<std::string_view, 6> state_keys{"working", "gc",     "searching",
                                                            "waiting", "tracer", "absent"};
inline constexpr std::array<std::string_view, 6> state_names{"working",
                                                             "GC",
                                                             "looking for work",
                                                             "asleep or blocked",
                                                             "waiting for the tracer",
                                                             "not started or ended"};

struct time_budget {
  std::array<std::uint64_t, state_keys.size()> times{};

  std::uint64_t& operator[](engine_state state) { return times[static_cast<std::size_t>(state)]; }
  std::uint64_t operator[](engine_state state) const {
    return times[static_cast<std::size_t>(state)];
  }
};

struct engine_figures {
  time_budget budget;
  std::uint64_t runs = 0;
  std::uint64_t steals = 0;
  std::uint64_t searches = 0;
  std::uint64_t successful_searches = 0;
};

struct use_of_engines {
  static constexpr std::size_t slices = 64;

  std::vector<engine_figures> engines;
  /// Entry n is the time for which n engines were working.
  std::vector<std::uint64_t> time_by_working;
  /// The work in each of these equal slices of the run.
  std::array<std::uint64_t, slices> work_by_slice{};
  std::uint64_t slice_width = 1;
  /// Gaps between one run and the next that are too brief to be anything but the runtime's own
  /// cost.
  std::uint64_t switching = 0;
  moments wake_delay;
  longest_stretch longest_tracer_wait;
};

class engine_meter {
public:
  engine_meter(unsigned count, time_window whole);

  [[gnu::always_inline]] void on(instant at, engine_changed changed);
  void on(instant at, engine_searched searched);
  void on(instant at, engine_slept slept);

  void on(instant at, const stretch_folded& stretch);
  void on(instant at, const counts_folded& counts) {
    figures_.engines[at.engine].runs += counts.runs;
  }

  void on(instant at, spark_taken taken) {
    if (taken.is_stolen) ++figures_.engines[at.engine].steals;
  }

  void on(instant at, const context_changed& changed) {
    if (changed.from == context_state::runnable && changed.context->state == context_state::running)
      take_work(at, changed.since);
  }

  void on(const graph::spark_ended& taken) {
    if (taken.fate != graph::spark_fate::taken_back) take_work(taken.at, taken.ended->created_at);
  }

  void forget_counts();
  /// After the model has finished.
  use_of_engines finish();

private:
  struct live_engine {
    engine_state state = engine_state::waiting;
    bool is_searching = false;
    time_window last_sleep{0, 0};
  };

  /// The engine starts on work that has been there since `offered_at`.
  void take_work(instant at, std::uint64_t offered_at);
  void count_slices_until(std::uint64_t now);

  void count_working_until(std::uint64_t now) {
    const std::uint64_t duration = now - working_since_;
    figures_.time_by_working[working_] += duration;
    if (now < slice_end_) [[likely]]
      figures_.work_by_slice[slice_] += working_ * duration;
    else
      count_slices_until(now);
    working_since_ = now;
  }

  time_window whole_;
  std::vector<live_engine> live_;
  unsigned working_ = 0;
  std::uint64_t working_since_;
  /// The slice that has `working_since_`.
  std::size_t slice_ = 0;
  std::uint64_t slice_end_ = 0;
  use_of_engines figures_;
};

inline void engine_meter::on(instant at, engine_changed changed) {
  live_engine& live = live_[at.engine];
  engine_figures& figures = figures_.engines[at.engine];
  const std::uint64_t duration = at.time - changed.since;
  const bool works = changed.to == engine_state::working;
  figures.budget[changed.from] += duration;
  live.state = changed.to;
  if (changed.from == engine_state::tracer)
    figures_.longest_tracer_wait.offer(changed.since, at.time);
  if ((changed.from == engine_state::working) != works) {
    count_working_until(at.time);
    working_ = works ? working_ + 1 : working_ - 1;
  }
  if (live.last_sleep.to == time_window::no_end) live.last_sleep.to = at.time;
  if (!works) return;

  if (changed.from == engine_state::waiting && duration < threshold::longest_switch)
    figures_.switching += duration;
  ++figures.runs;
  if (live.is_searching) ++figures.successful_searches;
  live.is_searching = false;
}

} // namespace tscope::eventlog
