// What the page shows beside the bars: names, markers and counters. Each is thinned or cut off, so
// that the page stays small.
#pragma once

#include "format/kinds.hpp"
#include "model/logged_commands.hpp"
#include "reader/time_order.hpp"
#include "text/json_writer.hpp"
#include "timeline/sites/sites.hpp"
#include "viewer/examples.hpp"

namespace tscope::viewer {

inline constexpr std::size_t longest_text = 200;

/// A site or a function, by the log's id for it.
struct named_id {
  std::uint32_t id = 0;
  std::string name;

  template <class Archive> void serialize(Archive& archive) { archive(id, name); }
};

/// A counter's last reading in each of some equal columns of a window, and the last before those.
class counter_series {
public:
  counter_series(eventlog::time_window window, std::uint64_t columns)
      : from_(window.from), width_((window.to - window.from) / columns + 1) {}

  void add(const eventlog::timeline::reading& taken);
  /// Those that are always 0 are left out, unless `keeps_zeros`.
  void write(eventlog::json_writer& json, std::uint64_t origin, bool keeps_zeros) const;

private:
  std::uint64_t from_;
  std::uint64_t width_;
  std::map<std::uint64_t, std::vector<eventlog::timeline::reading>> by_counter_;
};

class annotations final : public eventlog::timeline::slice_sink {
public:
  /// For the first pass.
  void preview(const eventlog::event& each) {
    if (eventlog::is_definition(each) || each.kind == eventlog::id_of("message")) [[unlikely]]
      define(each);
  }

  void start(eventlog::time_window window);

  /// For the second.
  void add(const eventlog::event& each) {
    using eventlog::id_of;
    examples_.add(each);
    if (each.kind == id_of("marker") || each.kind == id_of("context_label") ||
        each.kind == id_of("wall_clock")) [[unlikely]]
      note(each);
  }
  void on_slice(const eventlog::timeline::slice& ended) override { examples_.on_slice(ended); }
  void on_reading(const eventlog::timeline::reading& taken) override { counters_->add(taken); }

  example_finder& examples() { return examples_; }
  /// In nanoseconds since 1970, or 0.
  [[nodiscard]] std::uint64_t run_began() const { return run_began_; }
  [[nodiscard]] const std::set<std::string>& files() const { return files_; }
  [[nodiscard]] bool is_of_ring() const { return is_of_ring_; }
  std::vector<named_id> sites();
  [[nodiscard]] const std::vector<named_id>& functions() const { return functions_; }

  /// The members of an object. Times are from the start of the window.
  void write(eventlog::json_writer& json);

private:
  void define(const eventlog::event& each);
  void note(const eventlog::event& each);

  example_finder examples_;
  eventlog::time_window window_;
  eventlog::site_table sites_;
  std::vector<std::uint32_t> site_ids_;
  std::vector<named_id> functions_;
  std::vector<std::pair<std::uint64_t, std::string>> markers_;
  std::uint64_t markers_seen_ = 0;
  std::map<std::uint32_t, std::string> labels_;
  std::optional<counter_series> counters_;

  std::set<std::string> files_;
  std::uint64_t run_began_ = 0;
  bool is_of_ring_ = false;
  eventlog::logged_commands commands_;
};

} // namespace tscope::viewer
