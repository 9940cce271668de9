// Takes a stretch of a log, whole or damaged, and gives events that are a valid log by themselves.
//
// It follows what the input says is so, and separately what the output has been told. Before each
// event that it passes on, it makes up whatever the output lacks for it. So the start of a window,
// an engine left out and a stretch lost to damage are all one case.
#pragma once

#include "model/event_filter.hpp"
#include "model/event_meaning.hpp"
#include "model/log_facts.hpp"
#include "rewrite/event_sink.hpp"
#include "rewrite/memberships.hpp"

namespace tscope::eventlog {

struct selection {
  time_window window;
  number_set engines;
};

class mender {
public:
  mender(const log_facts& facts, selection wanted, event_sink& out);

  /// For each event in time order. False once the window is past.
  bool add(const event& each);

  /// Closes what is open. It does not finish the output.
  void end();

private:
  struct context {
    std::optional<kept_event> label;
    bool is_written = false;
    bool has_stale_scopes = false;
    /// Marked for sparks, and yet to run one: by the input, and by the output.
    bool needs_spark = false;
    bool output_needs_spark = false;
    std::uint16_t runs_on = no_engine; ///< in the output
    std::uint16_t stopped_on = no_engine;
    std::uint64_t stopped_at = 0;
  };

  struct engine {
    std::optional<std::uint32_t> running;
    bool in_gc = false;
    std::optional<std::uint32_t> output_running;
    bool output_in_gc = false;
    std::uint64_t last_time = 0;
    spark_totals sparks{};
    std::map<std::uint16_t, kept_event> gauges; ///< from before the window
  };

  void open_window();
  void add_on_engine(const event& each, bool is_shown);
  void add_other(const event& each, bool is_shown);
  void add_about_context(const event& each, bool is_shown);
  void add_stop(const event& each, bool is_shown);
  void add_gc(const event& each, bool is_shown);
  void pass(const event& each);
  context& introduce(std::uint32_t number, std::uint16_t on, std::uint64_t time);
  void start_run(std::uint32_t number, std::uint16_t on, std::uint64_t time, const event* original);
  void note_stop(std::uint16_t on, std::uint64_t time);
  void close_activity(std::uint16_t on, std::uint64_t time);
  engine& engine_at(std::uint16_t number);

  const log_facts* facts_;
  selection wanted_;
  event_sink* out_;
  bool is_open_ = false;
  tracker state_;
  memberships members_;
  std::unordered_map<std::uint32_t, context> contexts_;
  std::vector<engine> engines_;
};

} // namespace tscope::eventlog
