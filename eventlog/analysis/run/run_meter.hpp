#pragma once

#include "analysis/profile/cost_centres.hpp"
#include "analysis/profile/sample_marks.hpp"
#include "analysis/run/log_notes.hpp"
#include "analysis/run/run_figures.hpp"
#include "model/late_holds.hpp"

#include <memory>

namespace tscope::eventlog {

/// Measures a run. Show it every event in any order, then `start` it, then add them in time order.
class run_meter {
public:
  run_meter();
  ~run_meter();

  [[gnu::always_inline]] void preview(const event& each) {
    // Most of a large log.
    const traits its = traits_of(each.kind);
    if ((!its.is(role::spark_detail) && !its.is(role::scope)) ||
        each.kind == id_of("folded_stretch") || each.kind == id_of("folded_counts"))
      note(each);
  }

  /// The facts must outlive the meter. Throws std::runtime_error if the window misses the log.
  void start(const log_facts& facts, time_window wanted);

  /// Before `start`. The critical path then lists its samples, in place of their functions.
  void number_samples() { numbers_samples_ = true; }

  /// Before `start`. The figures then have the critical path in at most about so many legs.
  void trace_path(std::size_t most_legs) { most_legs_ = most_legs; }

  /// Before `start`. The listener must outlive the meter.
  void tell(wait_listener& listener) { listener_ = &listener; }

  /// False once no later one matters.
  bool add(const event& each);

  [[nodiscard]] const time_window& window() const { return window_; }

  [[nodiscard]] bool is_past(const event& each) const { return each.time >= wanted_.to; }
  site_table& sites() { return sites_; }
  [[nodiscard]] const cost_centre_table& centres() const { return centres_; }
  [[nodiscard]] std::uint64_t sample_interval() const { return notes_.sample_interval; }

  run_figures finish();

private:
  struct pipeline;

  void note(const event& each);
  void open_window();
  void add_other(const event& each);
  void add_sample(const event& sample);
  void count_in(samples_by_function& samples, const std::string& function);
  bool look_past_window(const event& each);
  [[nodiscard]] bool has_forks() const;
  [[nodiscard]] bool is_of_threads(const run_figures& run) const;
  void take_cpu_time(run_figures& run) const;

  time_window wanted_;
  time_window window_;
  site_table sites_;
  cost_centre_table centres_;
  log_notes notes_;
  cpu_meter cpu_;
  sample_marker marks_;
  std::size_t functions_counted_ = 0;
  std::uint32_t samples_seen_ = 0;
  bool numbers_samples_ = false;
  std::size_t most_legs_ = 0;
  trails trails_of_work_{false};
  trails trails_of_time_{true};
  std::optional<late_holds> late_holds_;
  const log_facts* facts_ = nullptr;
  std::unique_ptr<pipeline> pipeline_;
  wait_listener* listener_ = nullptr;
  bool is_open_ = false;
  std::uint64_t events_ = 0;
  std::uint64_t events_lost_ = 0;
  std::uint64_t summed_work_ = 0;
};

} // namespace tscope::eventlog
