// The time in each activity, for equal columns of a window and for lanes of one or more engines.
#pragma once

#include "index/cells.hpp"
#include "text/json_writer.hpp"

namespace tscope::viewer {

using lane = std::vector<std::uint16_t>;

class columns {
public:
  columns(eventlog::time_window window, std::size_t count, std::vector<lane> lanes,
          unsigned engines);

  /// Only the part that is within `clip` counts.
  void add(const eventlog::timeline::slice& ended, eventlog::time_window clip);
  void add(eventlog::time_window stretch, std::span<const eventlog::index::cell> by_engine);

  /// The members of an object: each lane's shares, a byte for each activity that occurs, and for
  /// all engines together how many were in each.
  void write(eventlog::json_writer& json) const;
  /// For each column, the nanoseconds of all engines in each activity that occurs.
  void write_totals(eventlog::json_writer& json) const;

private:
  using times = std::array<double, eventlog::timeline::activity_count>;

  template <class Visit> void for_each_overlap(eventlog::time_window stretch, Visit visit) const;
  [[nodiscard]] std::vector<std::size_t> activities() const;
  [[nodiscard]] std::span<const times> of_all() const { return std::span(times_).last(count_); }

  eventlog::time_window window_;
  std::size_t count_;
  double width_;
  std::vector<lane> lanes_;
  /// By engine. The lane after the last is that of all engines.
  std::vector<std::vector<std::uint32_t>> lanes_of_;
  /// The columns of one lane, then of the next.
  std::vector<times> times_;
  std::vector<times> in_cell_;
};

/// As a list of numbers, without those at its end that say nothing. Times are from `origin`.
void write_bar(eventlog::json_writer& json, const eventlog::timeline::slice& each,
               std::uint64_t origin);

} // namespace tscope::viewer
