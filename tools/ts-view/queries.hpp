// What the page asks of a log. Each answer is JSON, whose times are from the start of the log's
// window. Those in a question are the log's own.
#pragma once

#include "ts-view/indexed_log.hpp"
#include "viewer/columns.hpp"

namespace tscope::tools {

struct view_request {
  eventlog::time_window window;
  std::size_t columns;
  std::vector<viewer::lane> lanes;
};

/// From the events where they are few enough, and otherwise from the index's cells.
std::string picture_of(const indexed_log& log, const view_request& asked);

/// The whole of the bar that is there, however long.
std::string bar_at(const indexed_log& log, std::uint16_t engine, std::size_t depth,
                   std::uint64_t time);
/// The engine's events around that time, as ts-dump prints them.
std::string events_near(const indexed_log& log, std::uint16_t engine, std::uint64_t time);
/// Exactly how long the engines were in each activity.
std::string budget_of(const indexed_log& log, eventlog::time_window window);

/// What ts-stat says of the window, and its samples.
std::string measures_of(const indexed_log& log, eventlog::time_window window, progress& so_far);

struct search_request {
  std::string text;
  /// The match that is to be passed. Events of one time go by their offsets.
  std::uint64_t time;
  std::uint64_t offset;
  bool goes_back;
};

/// The next message, label, scope, site or sample with that text in any case, or null.
std::string next_match(const indexed_log& log, const search_request& asked, progress& so_far);

} // namespace tscope::tools
