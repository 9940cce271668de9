#include "timeline/slices/slicer.hpp"

#include "model/run_model.hpp"
#include "timeline/message_tracker.hpp"
#include "timeline/slices/engine_lines.hpp"
#include "timeline/slices/packing.hpp"
#include "timeline/wait_tracker.hpp"

namespace tscope::eventlog::timeline {
namespace {

struct no_sink final : slice_sink {
  void on_slice(const slice& /*ended*/) override {}
};

constexpr std::uint64_t counter_of(counter_kind kind, std::uint32_t site = 0) {
  return static_cast<std::uint64_t>(kind) << 32U | site;
}

} // namespace

class slicer::observer {
public:
  observer(const log_facts& facts, std::uint64_t start, slice_sink& sink)
      : engines(facts.engines(), start,
                facts.has<"engine_create">() ? activity::absent : activity::idle, sink),
        model(facts, start, *this), start_(start), has_commands_(facts.has_commands()),
        waits_(facts.engines()), messages_(1024 + 8 * std::size_t{facts.engines()}) {}

  template <class Archive> void serialize(Archive& archive) {
    archive(engines, contexts_, conjunctions_, sparks_, gates_, messages_, counters_, waits_);
  }

  template <class Change>
  void on(instant at, const Change& change)
    requires requires(wait_tracker<cause>& waits) { waits.on(at, change); }
  {
    waits_.on(at, change);
  }

  void on(instant at, const engine_changed& changed) {
    static constexpr std::array by_state{activity::working, activity::gc,     activity::searching,
                                         activity::idle,    activity::tracer, activity::absent};
    const activity next = by_state[static_cast<std::size_t>(changed.to)];
    // The change of the context, which follows, says more.
    if (changed.to == engine_state::working ||
        (changed.from == engine_state::working && changed.to == engine_state::waiting))
      return;
    if (next != engines[at.engine].open.doing) engines.begin(at.engine, at.time, next);
    if (next == activity::absent) show_scopes_of(nullptr, at);
  }

  void on(instant at, const context_changed& changed) {
    const run_context& modelled = *changed.context;
    context_record& its = contexts_.at(modelled.number);
    if (modelled.state == context_state::running) {
      run(at, its, changed);
    } else if (changed.from == context_state::running) {
      stop(at, its, modelled);
    } else if (modelled.state == context_state::runnable) {
      queue(at, its, modelled);
    }
    if (modelled.state != context_state::gone) return;
    if (waits_.of(modelled).is_open) end_wait(at, its, modelled);
    leave(its, at.time);
    contexts_.erase(its.id);
  }

  void on(instant at, context_spawned spawned) {
    contexts_.at(spawned.context->number).created_by = here(at);
  }

  void on(instant at, wake_up_logged logged) {
    if (cause* const noted = waits_.wake(at, logged)) *noted = here(at);
  }

  void on(instant at, wait_site_named named) { acting(at).wait_site = named.site; }
  void on(instant at, const lock_released& released) {
    if (auto* const lock = waits_.lock_with(released.id))
      lock->release_by(released.is_shared != 0) = here(at, released.site);
  }

  void on(instant at, gate_reached reached) { gates_.put(reached.id).by = here(at); }
  void on(instant /*at*/, gate_ended ended) { gates_.erase(ended.id); }
  void on(instant at, gate_passed passed) {
    if (const sync_record* gate = gates_.find(passed.id)) explain_last_wait(at, gate->by);
  }

  void on(instant at, const message_posted& posted) {
    messages_.add(at.engine, posted).posts[0].by = {at.time, engines[at.engine].open.context, 0,
                                                    at.engine};
  }

  void on(instant at, const message_done& done) {
    const auto* const its = messages_.take(done);
    const cause* const other = its != nullptr ? its->last_post_for(at.engine) : nullptr;
    cause* const woken = waits_.note_message(at, other, false);
    if (woken != nullptr && other != nullptr) *woken = *other;
  }

  void on(instant at, meeting_reached reached) {
    on(at, message_posted{acting(at).awaited_meeting = reached.number, 0, with_data});
  }

  void on(instant at, scope_entered entered) {
    context_record& its = end_scopes(at, entered.depth);
    its.scopes.push_back({entered.site, entered.depth});
    engines.begin_scope(at.engine, at.time, entered.site);
  }

  void on(instant at, scope_left left) { end_scopes(at, left.depth); }

  void on(instant at, conjunction_began began) {
    context_record& its = acting(at);
    fork_record& fresh = conjunctions_.put(began.id);
    fresh.site = began.site;
    fresh.outer_site = its.site;
    begin_piece(at, its, began.site);
  }

  void on(instant at, conjunct_began began) {
    if (const fork_record* open = conjunctions_.find(began.id))
      begin_piece(at, acting(at), open->site);
  }

  void on(instant at, conjunct_ended ended) {
    fork_record* open = conjunctions_.find(ended.id);
    if (open == nullptr) return;
    open->by = here(at);
    begin_piece(at, acting(at), open->site);
  }

  void on(instant at, conjunction_ended ended) {
    const fork_record* closed = conjunctions_.find(ended.id);
    if (closed == nullptr) return;
    explain_last_wait(at, closed->by);
    begin_piece(at, acting(at), closed->outer_site);
    conjunctions_.erase(ended.id);
  }

  void on(instant at, spark_created created) {
    const fork_record* open = conjunctions_.find(created.conjunction);
    fork_record& fresh = sparks_.put(created.spark.key);
    fresh.site = open != nullptr ? open->site : acting(at).site;
    fresh.by = here(at);
    engines[at.engine].last_spark = created.spark.key;
  }

  void on(instant at, spark_site_named named) {
    if (fork_record* last = sparks_.find(engines[at.engine].last_spark)) last->site = named.site;
  }

  void on(instant at, spark_taken taken) {
    const fork_record* known = sparks_.find(taken.key);
    const fork_record spark = known != nullptr ? *known : fork_record{};
    sparks_.erase(taken.key);
    context_record& its =
        taken.context != nullptr ? contexts_.at(taken.context->number) : acting(at);
    if (slice* piece = begin_piece(at, its, spark.site)) {
      piece->by = spark.by;
      piece->why = {};
    }
  }

  void on(instant /*at*/, spark_taken_back taken) { sparks_.erase(taken.spark.key); }

  void on(instant at, const sparks_counted& counted) {
    const std::uint64_t counter = counter_of(counter_kind::spark_pool);
    const std::uint64_t before = std::exchange(engines[at.engine].pooled_sparks, counted.remaining);
    take({at.time, counters_.at(counter).last.value + counted.remaining - before, counter});
  }

  void add_other(const event& each) {
    const std::uint64_t time = std::max(each.time, start_);
    if (each.kind == id_of("heap_size"))
      take({time, get<"heap_size", "bytes">(each), counter_of(counter_kind::heap_size)});
    else if (each.kind == id_of("heap_live"))
      take({time, get<"heap_live", "bytes">(each), counter_of(counter_kind::heap_live)});
    else if (each.kind == id_of("counter"))
      take({time, get<"counter", "total">(each),
            counter_of(counter_kind::named, get<"counter", "site">(each))});
  }

  void repeat_readings() {
    counters_.for_each([&](const counter_record& each) { engines.sink().on_reading(each.last); });
  }

  engine_lines engines;
  run_model<observer> model;

private:
  [[nodiscard]] cause here(instant at, std::uint32_t hold = 0) const {
    if (at.engine == no_engine) return {};
    const slice& open = engines[at.engine].open;
    return {at.time, open.doing == activity::working ? open.context : 0, hold, at.engine};
  }

  /// While the engine runs no context, a record of its own stands in.
  context_record& acting(instant at) {
    const slice& open = engines[at.engine].open;
    return contexts_.at(open.doing == activity::working ? open.context
                                                        : std::uint64_t{1} << 32U | at.engine);
  }

  void take(const reading& taken) {
    counters_.at(taken.counter).last = taken;
    engines.sink().on_reading(taken);
  }

  /// Gives its cause, and tells the slice that shows the wait, if that is still open.
  cause end_wait(instant at, const context_record& its, const run_context& modelled) {
    const auto ended = waits_.end(at, modelled);
    const cause by = ended.waker != nullptr ? *ended.waker : cause{};
    if (its.shown_on == no_engine) return by;
    if (slice& shown = engines[its.shown_on].open;
        is_wait(shown.doing) && shown.context == its.id) {
      shown.by = by;
      shown.source = ended.source;
    }
    return by;
  }

  void run(instant at, context_record& its, const context_changed& changed) {
    const stop_reason why = changed.context->why;
    if (its.awaited_meeting != 0)
      on(at, message_done{std::exchange(its.awaited_meeting, 0), with_data});
    const cause by = waits_.of(*changed.context).is_open ? end_wait(at, its, *changed.context)
                                                         : std::exchange(its.created_by, {});
    // A row of a tree has many threads in turn, so each gets a slice for its whole life.
    if (has_commands_ && its.scopes.empty()) its.scopes.emplace_back();
    show_scopes_of(&its, at);
    slice& next = engines.begin(at.engine, at.time, activity::working);
    next.context = changed.context->number;
    next.site = its.site;
    next.by = by;
    next.why = why;
    its.wait_site = 0;
  }

  void stop(instant at, context_record& its, const run_context& modelled) {
    const stop_reason why = modelled.why;
    const auto* const wait = waits_.stop(at, modelled);
    if (why.detail == stop_detail::tracer) return;
    slice& next = engines.begin(at.engine, at.time, activity_after(why));
    if (next.doing == activity::idle) return;
    next.context = static_cast<std::uint32_t>(its.id);
    next.why = why;
    next.site = its.wait_site;
    if (wait != nullptr) next.source = wait->source;
    if (next.site == 0) next.site = its.scopes.empty() ? its.site : its.scopes.back().site;
  }

  void queue(instant at, const context_record& its, const run_context& modelled) {
    if (modelled.engine == no_engine) return;
    slice& shown = engines[modelled.engine].open;
    // A lock is not had before the run.
    if (!is_wait(shown.doing) || shown.context != its.id || modelled.why.is_lock()) return;
    const auto& wait = waits_.of(modelled);
    const cause by = shown.by = wait.is_woken ? wait.woken : cause{};
    shown.source = wait.source;
    slice& next = engines.begin(modelled.engine, at.time, activity::runnable);
    next.context = modelled.number;
    next.by = by;
    next.why = modelled.why;
  }

  /// The engine where it last ran no longer shows its wait or its scopes.
  void leave(context_record& its, std::uint64_t time) {
    if (its.shown_on == no_engine) return;
    const instant there{time, std::exchange(its.shown_on, no_engine)};
    engine_lines::lines& shown = engines[there.engine];
    if (shown.shown != its.id) return;
    engines.end_scopes_beyond(0, there.engine, time);
    shown.shown = 0;
    if (shown.open.context == its.id && shown.open.doing != activity::working)
      engines.begin(there.engine, time, activity::idle);
  }

  void show_scopes_of(context_record* its, instant at) {
    engine_lines::lines& shown = engines[at.engine];
    if (its != nullptr && shown.shown == its->id) return;
    engines.end_scopes_beyond(0, at.engine, at.time);
    shown.shown = 0;
    if (its == nullptr) return;
    leave(*its, at.time);
    shown.shown = its->id;
    its->shown_on = at.engine;
    for (const open_scope& each : its->scopes) engines.begin_scope(at.engine, at.time, each.site);
  }

  context_record& end_scopes(instant at, std::uint16_t depth) {
    context_record& its = acting(at);
    show_scopes_of(&its, at);
    while (!its.scopes.empty() && its.scopes.back().depth >= depth) its.scopes.pop_back();
    engines.end_scopes_beyond(its.scopes.size(), at.engine, at.time);
    return its;
  }

  /// Null unless the context runs here.
  slice* begin_piece(instant at, context_record& its, std::uint32_t site) {
    its.site = site;
    slice& open = engines[at.engine].open;
    if (open.doing != activity::working || open.context != its.id) return nullptr;
    if (open.from != at.time)
      engines.begin(at.engine, at.time, activity::working).context =
          static_cast<std::uint32_t>(its.id);
    open.site = site;
    return &open;
  }

  void explain_last_wait(instant at, const cause& by) {
    engine_lines::lines& its = engines[at.engine];
    if (its.held.context == its.open.context && its.held.why.is_for_work_of_others() &&
        !its.held.by.is_known() && by.time >= its.held.from && by.time <= its.held.to)
      its.held.by = by;
  }

  std::uint64_t start_;
  bool has_commands_;
  record_table<context_record> contexts_;
  record_table<fork_record> conjunctions_;
  record_table<fork_record> sparks_;

  record_table<sync_record> gates_;
  record_table<counter_record> counters_;
  wait_tracker<cause> waits_;
  message_tracker<cause> messages_;
};

slicer::slicer(const log_facts& facts, std::uint64_t start, slice_sink& sink)
    : observer_(std::make_unique<observer>(facts, start, sink)) {}

slicer::~slicer() = default;

void slicer::add(const event& each) {
  if (!observer_->model.apply(each)) observer_->add_other(each);
}

void slicer::finish(std::uint64_t time) {
  observer_->engines.finish(time);
}

std::string slicer::save() const {
  return packed(*observer_);
}

void slicer::restore(std::span<const event> alive, std::string_view saved) {
  slice_sink& sink = observer_->engines.sink();
  no_sink unheard;
  observer_->engines.send_to(unheard);
  for (const event& each : alive) observer_->model.apply(each);
  observer_->engines.send_to(sink);
  unpack(std::string(saved), *observer_);
  observer_->repeat_readings();
}

const slice* slicer::open_slice(std::uint16_t engine, std::size_t depth) const {
  const engine_lines::lines& its = observer_->engines[engine];
  if (depth == 0) return &its.open;
  return depth <= its.scopes.size() ? &its.scopes[depth - 1] : nullptr;
}

activity_times slicer::times_until(std::uint64_t time) const {
  return observer_->engines.times_until(time);
}

const std::vector<std::uint8_t>& slicer::depths() const {
  return observer_->engines.depths();
}

} // namespace tscope::eventlog::timeline
