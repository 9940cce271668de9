// What is alive at a moment of a log, as events. A reader that is given these and the log's
// definitions can go on from there as if it had read all that came before.
#pragma once

#include "model/id_map.hpp"
#include "model/log_facts.hpp"
#include "model/tracker.hpp"
#include "rewrite/openings.hpp"

#include <map>

namespace tscope::eventlog::index {

/// Without a time. Events are stored like this, one after another, each before its payload.
struct event_head {
  std::uint16_t size;
  std::uint16_t id;
  std::uint16_t kind;
  std::uint16_t engine;
};

class live_state {
public:
  explicit live_state(const log_facts& facts);

  /// For every event, in time order.
  void add(const event& each);
  [[nodiscard]] std::string as_events() const;

  void on(const event& at, context_created created) { context_for(created.context, at.engine); }
  void on(const event& at, const context_ran& ran);
  void on(const event& at, const context_stopped& stopped);
  void on(const event& at, context_queued queued);
  void on(const event& at, context_woken woken) { on(at, context_queued{woken.context}); }
  void on(const event& at, context_labelled labelled);
  void on(const event& at, context_marked_for_sparks marked);
  void on(const event& at, const spark_started& started);
  void on(const event& at, context_released released);
  void on(const event& at, engine_searched /*searched*/) { note_idle_event(at); }
  void on(const event& at, engine_slept /*slept*/) { note_idle_event(at); }
  void on(const event& at, engine_paused /*paused*/) { note_idle_event(at); }
  void on(const event& at, engine_resumed /*resumed*/) { note_idle_event(at); }

private:
  struct context {
    std::uint32_t number = 0;
    std::uint16_t engine = 0;
    /// The payload of its last stop, if it has stopped.
    std::array<char, 16> stop{};
    std::uint16_t stop_size = 0;
    bool is_queued = false;
    bool needs_spark = false;
    std::string label{};
  };

  struct engine {
    /// The kind of its last search, sleep, pause or resumption since it last ran a context, or 0.
    std::uint16_t last_idle_event = 0;
    std::map<std::uint16_t, kept_event> gauges{};
  };

  class writer;

  context* context_for(std::uint32_t number, std::uint16_t on);
  void note_idle_event(const event& at);
  void add_other(const event& each);
  void write_context(const context& each, writer& out) const;
  void write_engine(std::uint16_t number, writer& out) const;

  const log_facts* facts_;
  tracker state_;
  openings openings_;
  id_map<context> contexts_;
  std::vector<engine> engines_;
  /// Engines, their places in sets, and threads: the events that opened them.
  std::map<std::pair<std::uint16_t, std::uint64_t>, kept_event> memberships_;
  std::map<std::uint64_t, kept_event> accounts_;
};

/// The events of `as_events`, with that time. They point into `bytes`.
std::vector<event> events_in(std::string_view bytes, std::uint64_t time);

} // namespace tscope::eventlog::index
