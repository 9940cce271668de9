// Takes a stretch of a log, whole or damaged, and gives events that are a valid log by themselves.
//
// It follows what the input says is so, and separately what the output has been told. Before each
// event that it passes on, it makes up whatever the output lacks for it. So the start of a window,
// an engine left out and a stretch lost to damage are all one case.
#pragma once

#include "check/work_rules.hpp"
#include "model/event_filter.hpp"
#include "model/late_holds.hpp"
#include "model/log_facts.hpp"
#include "rewrite/event_sink.hpp"
#include "rewrite/memberships.hpp"
#include "rewrite/openings.hpp"

namespace tscope::eventlog {

struct selection {
  time_window window;
  number_set engines;
};

class mender {
public:
  mender(const log_facts& facts, selection wanted, event_sink& out);

  mender(const mender&) = delete;
  mender& operator=(const mender&) = delete;

  /// For an output that has today's numbering of statuses, whatever the input has.
  void use_todays_stops() { uses_todays_stops_ = true; }

  /// For each event in time order. False once no later one matters.
  bool add(const event& each);

  /// Closes what is open. It does not finish the output.
  void end();

  /// Why the output of a log that looked whole says that it has gaps.
  [[nodiscard]] const std::optional<violation>& contradiction() const { return contradiction_; }

  // For events in an engine's block.
  void on(const event& at, const context_ran& ran);
  void on(const event& at, const context_stopped& stopped);
  void on(const event& at, const gc_began& /*began*/);
  void on(const event& at, const gc_ended& /*ended*/);
  void on(const event& at, const spark_started& started);
  void on(const event& at, const sparks_counted& counted);
  void on(const event& at, scope_entered /*entered*/) { add_scope(at); }
  void on(const event& at, scope_left /*left*/) { add_scope(at); }

  // These may also be the process's.
  void on(const event& at, context_created created);
  void on(const event& at, context_queued queued);
  void on(const event& at, context_woken woken);
  void on(const event& at, context_migrated migrated);
  void on(const event& at, context_marked_for_sparks marked);
  void on(const event& at, context_labelled labelled);
  void on(const event& at, context_released released);

private:
  struct context {
    std::optional<kept_event> label;
    bool is_written = false;
    bool has_stale_scopes = false;
    bool is_released = false; ///< for good, while it runs
    /// Marked for sparks, and yet to run one: by the input, and by the output.
    bool needs_spark = false;
    bool output_needs_spark = false;
    std::uint16_t runs_on = no_engine; ///< in the output
    std::uint16_t stopped_on = no_engine;
    std::uint64_t stopped_at = 0;
  };

  struct engine {
    std::optional<std::uint32_t> output_running;
    bool output_in_gc = false;
    std::uint64_t last_time = 0;
    spark_totals sparks{};
    std::map<std::uint16_t, kept_event> gauges; ///< from before the window
  };

  bool add_wild(const event& each);
  bool add_on_row(const event& each);
  void open_window();
  void reopen_contexts();
  bool look_past_window(const event& each);
  void mark_gaps();
  void name_the_runtime();
  void pass_stop(const event& stop);
  void run_missing_spark(std::uint16_t on, std::uint64_t time);
  [[nodiscard]] bool is_shown(const event& each) const;
  void add_other(const event& each);
  void add_account(const event& each);
  void add_scope(const event& each);
  context* find(std::uint32_t number) { return contexts_.find(number); }
  context& record_of(std::uint32_t number);
  context* find_running(std::uint16_t on);
  bool pass_about(std::uint32_t number, const event& each);
  void pass(const event& each);
  void introduce(std::uint32_t number, std::uint16_t on, std::uint64_t time);
  void start_run(std::uint32_t number, std::uint16_t on, std::uint64_t time, const event* original);
  void note_stop(std::uint16_t on, std::uint64_t time);
  void close_activity(std::uint16_t on, std::uint64_t time);

  const log_facts* facts_;
  selection wanted_;
  event_sink* out_;
  bool is_open_ = false;
  bool uses_todays_stops_;
  /// Whether the output says that sparks, conjunctions and futures may lack events. Until it does,
  /// they are checked.
  bool has_gaps_;
  bool checks_work_;
  rule_context rules_;
  work_rules work_{rules_};
  log_model work_model_;
  dialect written_dialect_;
  std::optional<violation> contradiction_;
  /// An engine with a wild number gets the next free one.
  unsigned sound_engines_;
  std::map<std::uint16_t, std::uint16_t> rows_of_wild_;
  tracker state_;
  memberships members_;
  openings openings_;
  std::optional<late_holds> late_holds_;
  id_map<context> contexts_;
  std::vector<engine> engines_;
  /// The last reading of each live thread that the output has none for.
  std::map<std::uint64_t, kept_event> unwritten_accounts_;
};

} // namespace tscope::eventlog
