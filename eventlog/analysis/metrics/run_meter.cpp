#include "analysis/metrics/run_meter.hpp"

#include "analysis/graph/builder.hpp"
#include "analysis/metrics/fold_meter.hpp"
#include "analysis/metrics/future_meter.hpp"
#include "analysis/metrics/lock_meter.hpp"
#include "analysis/metrics/scope_meter.hpp"
#include "analysis/metrics/site_meter.hpp"
#include "analysis/metrics/support.hpp"
#include "model/run_model.hpp"
#include "text/units.hpp"

#include <fmt/core.h>

namespace tscope::eventlog {

/// Messages, and the two ends of each scope.
struct user_event_meter {
  std::uint64_t count = 0;

  void on(instant /*at*/, scope_entered /*entered*/) { count += 2; }
  void on(instant /*at*/, const counts_folded& counts) { count += 2 * counts.scopes; }
};

/// Events go to the model, its transitions to the builder, and the graph to the meters.
struct run_meter::pipeline {
  pipeline(const log_facts& facts, time_window window, site_table& sites)
      : engines(facts.engines(), window), gc(facts.engines(), facts.has<"gc_stats">()),
        contexts(facts.engines()), sparks(facts.engines()), serial(facts.engines()),
        builder(sites, facts.engines(), most_alive_in(facts), of_graph),
        model(facts, window.from, of_model) {}

  engine_meter engines;
  gc_meter gc;
  context_meter contexts;
  spark_meter sparks;
  serial_meter serial;
  user_event_meter user_events;
  span_meter span;
  site_meter forks;
  scope_meter scopes;
  future_meter futures;
  lock_meter locks;
  fold_meter folds;

  using consumers = observers<span_meter, site_meter, scope_meter, future_meter, lock_meter,
                              serial_meter, context_meter, spark_meter, engine_meter, fold_meter>;
  consumers of_graph{span, forks, scopes, futures, locks, serial, contexts, sparks, engines, folds};
  graph::builder<consumers> builder;

  using watchers = observers<engine_meter, gc_meter, context_meter, spark_meter, user_event_meter,
                             graph::builder<consumers>>;
  watchers of_model{engines, gc, contexts, sparks, user_events, builder};
  run_model<watchers> model;
};

run_meter::run_meter(const std::vector<what_if>& what_ifs)
    : what_ifs_(what_ifs), sites_(what_ifs) {}

run_meter::~run_meter() = default;

void run_meter::note(const event& each) {
  switch (each.kind) {
  case id_of("string"):
  case id_of("site"): sites_.define(each); break;
  case id_of("cost_centre"): centres_.define(each); break;
  default: notes_.add(each);
  }
}

void run_meter::start(const log_facts& facts, time_window wanted) {
  wanted_ = wanted;
  if (wanted_.from > facts.end_time())
    throw std::runtime_error(fmt::format("the log ends at {}, before the window starts",
                                         describe_time(facts.end_time())));
  facts_ = &facts;
  window_.to = std::min(wanted_.to, facts.end_time());
  window_.from = std::min(std::max(wanted_.from, notes_.excerpt_from), window_.to);
  pipeline_ = std::make_unique<pipeline>(facts, window_, sites_);
}

/// Times before it were clamped to its start, so only the counts have to go.
void run_meter::open_window() {
  is_open_ = true;
  events_ = events_lost_ = pipeline_->user_events.count = 0;
  sites_.forget_counts();
  pipeline_->engines.forget_counts();
  pipeline_->gc.forget_counts();
  pipeline_->contexts.forget_counts();
  pipeline_->sparks.forget_counts();
}

bool run_meter::add(const event& each) {
  if (each.time >= wanted_.to) [[unlikely]]
    return false;
  // An excerpt opens with the counters as they stood.
  if (!is_open_ && each.time >= window_.from &&
      (notes_.excerpt_from == 0 || each.time > notes_.excerpt_from)) [[unlikely]]
    open_window();
  ++events_;
  if (!pipeline_->model.apply(each)) add_other(each);
  return true;
}

/// For the events that are no transitions.
void run_meter::add_other(const event& each) {
  const bool has_engine = each.engine != no_engine;
  switch (each.kind) {
  case id_of("events_lost"): events_lost_ += get<"events_lost", "count">(each); break;
  case id_of("time_sample"):
    if (!is_open_) break;
    if (serial_stretch* stretch =
            pipeline_->serial.stretch_sampled_on(get<"time_sample", "on">(each)))
      ++stretch->samples[centres_.own_function_in(each)];
    break;
  case id_of("message"):
    if (has_engine) ++pipeline_->user_events.count;
    break;
  case id_of("spark_overflow"):
    if (has_engine) pipeline_->sparks.count_overflow();
    break;
  case id_of("heap_allocated"):
    if (has_engine) pipeline_->gc.note_allocated(each.engine, get<"heap_allocated", "bytes">(each));
    break;
  default: break;
  }
}

engine_activity run_meter::activity_of(std::uint16_t engine) const {
  const graph::context* running = pipeline_->builder.running_on(engine);
  if (running == nullptr) return {pipeline_->model.state_of(engine), 0, {}};
  return {engine_state::working, running->number, charge::of(*running)};
}

run_figures run_meter::finish() {
  if (!is_open_) open_window();
  pipeline& parts = *pipeline_;
  parts.model.finish(window_.to);
  parts.builder.finish();

  run_figures run;
  run.program = notes_.program;
  run.its_dialect = &facts_->its_dialect();
  run.window = window_;
  run.events = events_;
  run.user_events = parts.user_events.count;
  run.events_lost = events_lost_;
  run.has_overflowed = parts.model.has_overflowed() || parts.builder.has_overflowed();
  run.use = parts.engines.finish();
  run.budget = run.all_engines().budget;
  run.gc = parts.gc.finish(window_.to);
  run.contexts = parts.contexts.figures();
  run.sparks =
      parts.sparks.finish(*facts_, notes_.records("sparks") && !facts_->has<"events_lost">() &&
                                       !facts_->has<"detail_off">());
  run.path = parts.span.finish(sites_.all());
  run.serial = parts.serial.finish();
  run.sites = &sites_.all();
  run.what_ifs = what_ifs_;
  for (what_if& each : run.what_ifs) each.work = sites_.own_work_of(each.name);
  judge_support(run, *facts_, notes_);
  return run;
}

} // namespace tscope::eventlog
