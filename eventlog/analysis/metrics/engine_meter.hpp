// Where each engine's time goes.
#pragma once

#include "analysis/sites/sites.hpp"

namespace tscope::eventlog {

enum class engine_state : std::uint8_t { working, gc, searching, waiting, tracer, absent };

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
  /// `are_announced`: an engine does not exist until its creation or its first event.
  engine_meter(unsigned count, time_window whole, bool are_announced);

  [[nodiscard]] engine_state state_of(std::uint16_t engine) const { return live_[engine].state; }
  [[nodiscard]] unsigned working() const { return working_; }

  void enter(std::uint16_t engine, engine_state next, std::uint64_t now);
  void search(std::uint16_t engine, std::uint64_t now);
  void sleep(std::uint16_t engine, std::uint64_t now);
  void end_tracer_wait(std::uint16_t engine, std::uint64_t duration, std::uint64_t now);
  void count_steal(std::uint16_t engine) { ++figures_.engines[engine].steals; }

  /// The engine starts on work that has been there since `offered_at`.
  void take_work(std::uint16_t engine, std::uint64_t offered_at, std::uint64_t now);

  void forget_counts();
  use_of_engines finish();

private:
  struct live_engine {
    engine_state state;
    std::uint64_t since;
    bool is_searching = false;
    time_window last_sleep{0, 0};
  };

  void count_working_until(std::uint64_t now);

  time_window whole_;
  std::vector<live_engine> live_;
  unsigned working_ = 0;
  std::uint64_t working_since_;
  use_of_engines figures_;
};

} // namespace tscope::eventlog
