#pragma once

#include "analysis/metrics/run_meter.hpp"
#include "text/json_writer.hpp"

namespace tscope::tools {

/// What each engine did when: every change while those are few enough, and otherwise the time in
/// each state for equal slices of the run.
class timeline {
public:
  timeline(const eventlog::run_meter& meter, unsigned engines);

  /// After the meter has taken the event.
  void watch(const eventlog::event& each) {
    if (each.engine != eventlog::no_engine) look_at(each.engine, each.time);
    if (each.kind == eventlog::id_of("engine_create") ||
        each.kind == eventlog::id_of("engine_delete")) [[unlikely]]
      if (const auto number = eventlog::get<"engine_create", "number">(each); number < rows_.size())
        look_at(number, each.time);
  }

  /// The members of an object. Times are from the start of the window.
  void write(eventlog::json_writer& json);

private:
  using activity = eventlog::engine_activity;

  struct stretch {
    std::uint64_t duration;
    activity doing;
  };

  struct slice {
    eventlog::time_budget times;
    /// What it worked on for longest at one go.
    activity doing;
    std::uint64_t longest = 0;
  };

  struct row {
    activity doing;
    std::uint64_t since = 0;
    std::size_t slice_index = 0;
    std::vector<stretch> stretches;
    std::vector<slice> slices;
  };

  void look_at(std::uint16_t engine, std::uint64_t time) {
    row& current = rows_[engine];
    const activity doing = meter_->activity_of(engine);
    if (doing == current.doing) return;
    close(current, std::max(time, window_.from) - window_.from);
    current.doing = doing;
  }

  void close(row& current, std::uint64_t now);

  const eventlog::run_meter* meter_;
  eventlog::time_window window_;
  std::uint64_t slice_width_ = 1;
  std::size_t stretch_count_ = 0;
  std::vector<row> rows_;
};

} // namespace tscope::tools
