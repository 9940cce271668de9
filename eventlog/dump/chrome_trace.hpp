#pragma once

#include "model/event_filter.hpp"
#include "text/text_buffer.hpp"

#include <unordered_set>

namespace tscope::eventlog {

/// Trace Event JSON, for Perfetto and chrome://tracing. Each engine is a track, on which a run is a
/// slice and its context's scopes are slices inside it. Give it every event, in time order.
class chrome_trace {
public:
  chrome_trace(const tracker& state, const event_filter& filter, text_buffer& out);

  void write(const event& each);
  void write_end();

private:
  struct slice {
    std::uint64_t start;
    std::string name;
    std::string_view category;
    std::uint16_t depth; ///< of a scope; 0 for a run or a GC
    bool is_shown;
  };

  struct track {
    std::vector<slice> open;
    std::uint32_t process = 0;
    bool is_named = false;
  };

  void begin_run(const event& each);
  void begin_scope(const event& each, std::uint32_t site, std::uint16_t depth);
  void end_slices(std::uint16_t engine, std::uint16_t depth, std::uint64_t time);
  void note_process(const event& each);
  void write_point(const event& each);
  void write_steal(const event& each, std::uint16_t victim, std::uint32_t spark);
  /// Writes an object but for its closing brace.
  text_buffer& begin_object(char phase, std::uint16_t engine, std::uint64_t time,
                            std::string_view name);
  text_buffer& write_microseconds(std::uint64_t nanoseconds);

  const tracker* state_;
  const event_filter* filter_;
  text_buffer* out_;
  std::unordered_map<std::uint16_t, track> tracks_;
  std::unordered_map<std::uint32_t, std::string> labels_;
  std::unordered_set<std::uint32_t> process_sets_;
  /// When each live spark was created, by its engine and number.
  std::unordered_map<std::uint64_t, std::uint64_t> sparks_;
  std::uint64_t steals_ = 0;
  std::uint64_t latest_time_ = 0;
  std::string_view separator_ = "\n";
};

} // namespace tscope::eventlog
