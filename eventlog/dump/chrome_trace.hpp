#pragma once

#include "model/event_filter.hpp"
#include "text/text_buffer.hpp"
#include "timeline/slices/slicer.hpp"

#include <deque>
#include <unordered_set>

namespace tscope::eventlog {

/// Trace Event JSON, for Perfetto and chrome://tracing. Each engine is a track, on which a run is a
/// slice and its context's scopes are slices inside it. Runs and waits are the timeline's, with an
/// arrow from each waker. Holds and samples come with them. It is given every event, in time order.
///
/// Slices are written in the order of their starts, so one comes before those inside it. That means
/// holding them until their lengths are known. One that would hold up too many is written as a
/// beginning and an end instead.
class chrome_trace : private timeline::slice_sink {
public:
  chrome_trace(const log_facts& facts, tracker& state, const event_filter& filter,
               text_buffer& out);

  /// It also applies the event to the tracker.
  void write(const event& each);
  void write_end();

  void on(const event& at, context_labelled labelled);
  void on(const event& /*at*/, const context_stopped& stopped) {
    if (stopped.why.is_finished()) labels_.erase(stopped.context);
  }
  void on(const event& /*at*/, context_released released) { labels_.erase(released.context); }
  void on(const event& at, scope_entered entered) { begin_scope(at, entered.site, entered.depth); }
  void on(const event& at, scope_left left);
  void on(const event& at, const lock_released& released);
  void on(const event& at, const spark_created& created);
  void on(const event& at, const spark_started& started);
  void on(const event& /*at*/, const spark_taken_back& taken) { sparks_.erase(taken.spark.key); }

private:
  struct slice {
    char phase; ///< B until it has ended, and then X. Or the E of one that was written as B
    std::uint16_t engine;
    std::uint64_t start;
    std::string name;
    std::string_view category;
    std::uint64_t end = 0;
    char arrow = '\0'; ///< s or f, for the end of a steal's arrow that is attached to it
    std::uint64_t steal = 0;
  };

  struct open_slice {
    slice begun;
    std::uint16_t depth; ///< of a scope; 0 for a run or a GC
    bool is_shown;
    /// Among all that have been held.
    std::optional<std::uint64_t> place;
  };

  struct track {
    std::vector<open_slice> open;
    /// Whether it has a run or a collection open, and the context of a run.
    std::pair<bool, std::uint32_t> shown{};
    std::uint32_t process = 0;
    bool is_used = false;
    /// Of its thread, if it has had just one.
    std::string name;
    std::uint32_t thread = 0;
    std::uint64_t tid = 0;
    bool has_several_threads = false;
  };

  void on_change(std::uint16_t engine, std::uint64_t /*time*/,
                 timeline::activity /*next*/) override {
    changed_.push_back(engine);
  }
  void follow(std::uint16_t engine, const event& each);
  void on_slice(const timeline::slice& ended) override;
  void write_arrow(char end, std::uint16_t engine, std::uint64_t time);

  void begin_slice(const event& each, std::string name, std::string_view category,
                   std::uint16_t depth);
  void hold(open_slice& open);
  void write_held();
  void write_slice(const slice& each);
  void begin_scope(const event& each, std::uint32_t site, std::uint16_t depth);
  void end_slices(std::uint16_t engine, std::uint16_t depth, std::uint64_t time);
  void write_name(std::uint16_t engine, const track& its);
  void write_sample(const event& sample);
  void note_process(const event& each);
  void write_point(const event& each);
  void write_steal(const event& each, const spark_id& spark);
  /// These write an object but for its closing brace.
  text_buffer& begin_on(char phase, std::uint16_t engine);
  text_buffer& begin_object(char phase, std::uint16_t engine, std::uint64_t time,
                            std::string_view name);
  text_buffer& write_microseconds(std::uint64_t nanoseconds);

  /// The engines whose activity the present event has changed.
  std::vector<std::uint16_t> changed_;
  timeline::slicer timeline_;
  tracker* state_;
  const event_filter* filter_;
  text_buffer* out_;
  bool names_threads_;
  std::unordered_map<std::uint32_t, std::string> functions_;
  std::unordered_map<std::uint16_t, track> tracks_;
  std::unordered_map<std::uint32_t, std::string> labels_;
  std::unordered_set<std::uint32_t> process_sets_;
  /// When each live spark was created, by its key.
  std::unordered_map<std::uint64_t, std::uint64_t> sparks_;
  std::deque<slice> held_;
  std::uint64_t slices_written_ = 0;
  std::uint64_t arrows_ = 0;
  std::uint64_t latest_time_ = 0;
  bool is_window_reached_ = false;
  std::string_view separator_ = "\n";
};

} // namespace tscope::eventlog
