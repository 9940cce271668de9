#pragma once

#include "format/kinds.hpp"
#include "model/string_table.hpp"
#include "model/time_window.hpp"
#include "text/json_writer.hpp"

#include <map>

namespace tscope::tools {

/// What the timeline shows beside the engines: markers, counters and the labels of contexts. Each
/// is thinned or cut off, so that the page stays small.
class annotations {
public:
  explicit annotations(eventlog::time_window window) : window_(window) {}

  void watch(const eventlog::event& each) {
    using eventlog::role;
    const eventlog::traits its = eventlog::traits_of(each.kind);
    if (!its.is(role::spark_detail) && !its.is(role::schedule) && !its.is(role::scope)) note(each);
  }

  /// The members of an object. Times are from the start of the window.
  void write(eventlog::json_writer& json) const;

private:
  struct series {
    std::string_view unit;
    std::vector<std::pair<std::uint64_t, std::uint64_t>> points;
  };

  void note(const eventlog::event& each);
  void add_marker(std::uint64_t time, std::string_view text);
  void add_point(const std::string& name, std::string_view unit, std::uint64_t time,
                 std::uint64_t value);
  /// One of a thousand.
  [[nodiscard]] std::uint64_t slice_of(std::uint64_t time) const {
    return time / ((window_.to - window_.from) / 1000 + 1);
  }

  eventlog::time_window window_;
  eventlog::string_table strings_;
  std::vector<std::pair<std::uint64_t, std::string>> markers_;
  std::uint64_t markers_seen_ = 0;
  std::map<std::uint32_t, std::string> labels_;
  std::map<std::string, series> counters_;
  std::map<std::uint16_t, std::uint64_t> pools_;
  std::uint64_t pooled_ = 0;
};

} // namespace tscope::tools
