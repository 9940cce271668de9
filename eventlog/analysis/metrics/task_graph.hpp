// Work and span, with no graph in memory. In time order, each context carries the longest chain
// that leads to it. A fork copies that, and a join takes the longer.
#pragma once

#include "analysis/metrics/chain.hpp"
#include "analysis/metrics/engine_meter.hpp"
#include "analysis/metrics/serial_meter.hpp"

namespace tscope::eventlog {

struct graph_figures {
  std::uint64_t contexts_created = 0;
  level contexts_alive;
  level contexts_runnable;
  level sparks_alive;
  std::uint64_t sparks_created = 0;
  std::uint64_t sparks_run = 0; ///< by the engine that created them, in a context of their own
  std::uint64_t sparks_stolen = 0;
  std::uint64_t sparks_taken_back = 0;
  /// Waits whose causes no log holds.
  std::uint64_t unexplained_waits = 0;
  /// Engines on which a context ran that neither another context nor a spark led to.
  unsigned engines_with_roots = 0;
  bool has_overflowed = false;
  chain critical_path;
  double what_if_work = 0;
  std::vector<serial_stretch> serial;
};

/// Times are those of events, clamped to the window.
class task_graph {
public:
  /// `limit` bounds each table, for logs that do not say when things end.
  task_graph(site_table& sites, engine_meter& engines, unsigned engine_count, std::size_t limit);

  void create_context(std::uint16_t engine, std::uint32_t number, std::uint64_t now);
  void run_context(std::uint16_t engine, std::uint32_t number, std::uint64_t now);
  void stop_context(std::uint16_t engine, stop_status status, stop_detail detail,
                    std::uint64_t now);
  void make_runnable(std::uint32_t number, std::uint64_t now);
  void release_context(std::uint32_t number);
  void set_wait_site(std::uint16_t engine, std::uint32_t site) {
    acting(engine).wait_site = &sites_->by_id(site);
  }
  void begin_scope(std::uint16_t engine, std::uint32_t site, std::uint16_t depth,
                   std::uint64_t now);
  void end_scope(std::uint16_t engine, std::uint16_t depth, std::uint64_t now);

  void begin_conjunction(std::uint16_t engine, std::uint64_t id, std::uint32_t site,
                         std::uint64_t now);
  void begin_conjunct(std::uint16_t engine, std::uint64_t id, std::uint64_t now);
  void end_conjunct(std::uint16_t engine, std::uint64_t id, std::uint64_t now);
  void end_conjunction(std::uint16_t engine, std::uint64_t id, std::uint64_t now);
  void create_spark(std::uint16_t engine, std::uint64_t key, std::uint64_t conjunction,
                    std::uint64_t now);
  void set_spark_site(std::uint16_t engine, std::uint32_t site);
  /// Mercury takes a spark before it has a context for it.
  static constexpr std::uint32_t next_to_run = ~0U;
  /// On context `number`, or for 0 on the one that the engine runs.
  void run_spark(std::uint16_t engine, std::uint64_t key, std::uint32_t number, bool is_stolen,
                 std::uint64_t now);
  void take_back_spark(std::uint16_t engine, std::uint64_t key, std::uint64_t now);

  void create_future(std::uint64_t id, std::uint32_t site);
  void set_future(std::uint16_t engine, std::uint64_t id, std::uint64_t now);
  void read_future(std::uint16_t engine, std::uint64_t id, std::uint64_t now);
  void wait_for_future(std::uint16_t engine, std::uint64_t id, std::uint64_t now);
  void resume_from_future(std::uint16_t engine, std::uint64_t now) {
    take_awaited(caught_up(engine, now), now);
  }
  void end_future(std::uint64_t id) { futures_.erase(id); }
  void arrive_at_gate(std::uint16_t engine, std::uint64_t id, std::uint64_t now);
  void pass_gate(std::uint16_t engine, std::uint64_t id, std::uint64_t now);
  void end_gate(std::uint64_t id) { gates_.erase(id); }

  /// `function` is called only if the sample is of serial code.
  template <class Function> void add_sample(std::uint16_t engine, Function function) {
    const context* running = engine < engines_.size() ? engines_[engine].running : nullptr;
    if (running == nullptr || meter_->working() != 1 || waiting_for_locks_ != 0) return;
    if (running->part.place->index == 0) serial_.add_sample(running->scope, function());
    if (running->part.place->is_of_team) serial_.add_sample_in_team(function());
  }

  struct activity {
    std::uint32_t context = 0;
    charge doing;

    bool operator==(const activity&) const = default;
  };

  [[nodiscard]] activity activity_of(std::uint16_t engine) const {
    const context* running = engines_[engine].running;
    return running != nullptr ? activity{running->number, running->charged()} : activity{};
  }

  void forget_counts();
  graph_figures finish(std::uint64_t now);

private:
  /// The conjunct that a context is in, or what it does outside any.
  struct piece {
    site* place = nullptr;
    std::uint64_t conjunction = 0;
    std::uint64_t began_at = 0;
    std::uint64_t work = 0;
    std::uint64_t blocked = 0;
    std::uint64_t runnable = 0;
    std::uint32_t first_set = 0; ///< in `context::sets`
    bool is_task = false;
    /// It follows the end of a conjunct, and nothing has said that it is one.
    bool is_between = false;
  };

  struct open_scope {
    site* place;
    std::uint64_t began_at;
    std::uint64_t ran_before;
    std::uint16_t depth;
    bool is_outermost;
  };

  /// When futures of one site were set, or its tasks ended.
  struct site_times {
    site* place;
    std::uint64_t count;
    std::uint64_t sum_of_times;
  };

  enum class phase : std::uint8_t { fresh, running, blocked, runnable };

  struct context {
    chain path;
    piece part;
    site* scope = nullptr; ///< the innermost, which a spark inherits
    site* inherited_scope = nullptr;
    std::uint64_t since = 0;
    std::uint64_t ran = 0;
    std::uint64_t ran_before_round = 0; ///< as a member of a team

    std::uint32_t number = 0;
    std::uint16_t engine = no_engine; ///< while it runs
    phase state = phase::fresh;
    bool has_cause = false;
    bool has_just_begun = false;
    bool waits_for_lock = false;
    bool is_at_barrier = false; ///< it has arrived at a gate as a member of a team, and not passed
    site* wait_site = nullptr;
    std::uint64_t awaited = 0; ///< a future
    std::uint64_t awaited_since = 0;
    std::vector<open_scope> scopes;
    std::vector<site_times> sets; ///< of futures

    [[nodiscard]] charge charged() const {
      return {part.place->index, scope != nullptr ? scope->index : 0};
    }
  };

  /// A team's work from one barrier to the next.
  struct round {
    std::uint64_t gate = 0;
    std::uint64_t work = 0;
    std::uint32_t arrived = 0;
    std::uint32_t members = 0;
    const site* barrier = nullptr;
  };

  struct conjunction {
    site* place;
    site* scope;
    std::uint64_t began_at;
    std::uint64_t work;
    std::uint64_t conjuncts;
    std::uint64_t sum_of_ends;
    std::uint64_t sites_around; ///< a bit for each, modulo 64
    std::uint32_t owner;
    std::uint16_t engine;
    bool is_outermost;
    round team;
    piece outer;
    chain start;
    chain longest;
    std::vector<site_times> task_ends;
  };

  struct spark {
    site* place;
    site* scope;
    std::uint64_t conjunction;
    std::uint64_t created_at;
    bool is_task;
    chain start;
  };

  struct future {
    site* place;
    bool is_set;
    std::uint64_t set_at;
    std::uint64_t waiters;
    std::uint64_t sum_of_waits;
    chain cause;
  };

  struct host_engine {
    context* running = nullptr;
    /// Stands in while none runs, as for a thread that calls `scheduler::run`. It does no work.
    context outside;
    std::uint64_t last_spark = 0;
    std::optional<std::pair<std::uint64_t, bool>>
        early_spark; ///< its key, and whether it was stolen
    bool has_root = false;
  };

  context& acting(std::uint16_t number) {
    host_engine& host = engines_[number];
    return host.running != nullptr ? *host.running : host.outside;
  }

  context& caught_up(std::uint16_t number, std::uint64_t now) {
    context& self = acting(number);
    if (self.since != now && self.state == phase::running) add_work(self, now);
    return self;
  }

  template <class Value> Value* insert(id_map<Value>& table, std::uint64_t id) {
    if (table.size() < limit_) [[likely]]
      return table.insert(id).first;
    figures_.has_overflowed = true;
    return table.find(id);
  }

  context* context_numbered(std::uint32_t number, std::uint64_t now);
  void add_work(context& self, std::uint64_t now);
  void note_serial_time(const context& self, std::uint64_t now);
  void leave_phase(context& self, std::uint64_t now);
  /// Adds to the entry for `place` from `first` on, or to a new one.
  static void add_time(std::vector<site_times>& all, std::size_t first, site* place,
                       std::uint64_t now);
  static void enter_piece(context& self, const piece& next);
  static void end_piece(context& self, std::uint64_t now);
  void begin_elsewhere(context& self, const chain& start, site* scope, const piece& next);
  void end_spark(std::uint64_t key, const spark& taken, std::uint64_t now);
  bool is_inside(const conjunction* around, const site& place) const;
  void wait_at_barrier(const context& self);
  void end_round(context& self, std::uint64_t gate);
  void take_awaited(context& self, std::uint64_t now);
  static void close_scopes(context& self, std::uint16_t depth, std::uint64_t now);
  void forget_context(context& self);

  site_table* sites_;
  engine_meter* meter_;
  std::size_t limit_;
  std::vector<host_engine> engines_;
  id_map<context> contexts_;
  id_map<conjunction> conjunctions_;
  id_map<spark> sparks_;
  id_map<future> futures_;
  id_map<chain> gates_;
  bool has_teams_ = false;
  unsigned waiting_for_locks_ = 0;
  /// Since when at most one engine has worked and nobody has waited for a lock, if that is so.
  std::uint64_t alone_since_ = 0;
  serial_meter serial_;
  graph_figures figures_;
};

} // namespace tscope::eventlog
