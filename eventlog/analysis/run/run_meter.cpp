#include "analysis/run/run_meter.hpp"

#include "analysis/meters/fold_meter.hpp"
#include "analysis/meters/future_meter.hpp"
#include "analysis/meters/label_meter.hpp"
#include "analysis/meters/scope_meter.hpp"
#include "analysis/meters/site_meter.hpp"
#include "analysis/meters/thread_names.hpp"
#include "analysis/replay/step_recorder.hpp"
#include "analysis/run/caveats.hpp"
#include "model/run_model.hpp"
#include "text/units.hpp"
#include "timeline/graph/builder.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {

/// Messages, and the two ends of each scope.
struct user_event_meter {
  std::uint64_t count = 0;

  void on(instant /*at*/, scope_entered /*entered*/) { count += 2; }
  void on(instant /*at*/, const counts_folded& counts) { count += 2 * counts.scopes; }
};

/// Gives each of the kernel's threads its part of the critical path.
static void share_out_path(run_figures& run) {
  if (!run.kernel || !run.critical) return;
  for (const thread_on_path& each : run.critical->threads)
    if (const std::optional<std::size_t> account = run.threads[each.thread].account)
      run.kernel->threads[*account].critical += each.time;
}

/// The accounts count as work all that was in a run, but samples have shown some to be spinning.
static void take_out_spinning(run_figures& run) {
  for (const auto& [who, time] : run.busy.spins.sampled) {
    time_budget& budget = run.use.engines[who.second].budget;
    const std::uint64_t spun = std::min(time, budget[engine_state::working]);
    budget[engine_state::working] -= spun;
    budget[engine_state::waiting] += spun;
    if (!run.kernel) continue;
    run.kernel->work_of_engines -= std::min(spun, run.kernel->work_of_engines);
    run.kernel->shown_running -= std::min(spun, run.kernel->shown_running);
    run.kernel->traced.spinning += spun;
    if (const auto account = run.threads[who.first].account)
      run.kernel->threads[*account].spinning += spun;
  }
  for (std::size_t slice = 0; std::uint64_t& work : run.use.work_by_slice)
    work -= std::min(run.busy.spins.by_slice[slice++], work);
}

/// Events go to the model, its transitions to the builder, and the graph to the meters.
struct run_meter::pipeline {
  pipeline(const log_facts& facts, const log_notes& notes, time_window window, site_table& sites,
           cpu_meter& cpu, bool follows_time)
      : threads(facts.engines(), !cpu.is_of_whole_program() && !facts.has<"conjunction_begin">()),
        engines(facts.engines(), window), gc(facts), contexts(facts.engines()),
        sparks(facts.engines()),
        serial(facts.engines(), cpu.clock(), facts.its_dialect().has_speculative_sparks()),
        waits(cpu.clock()), labels(!cpu.has_accounts() && threads.is_by_context()), scopes(sites),
        recent(facts.has<"lock_release">()), locks(window.from, recent),
        by_time(follows_time ? path_by_time(std::in_place, window) : path_by_time()),
        ranks(notes.ranks), uses(window, use_of_engines::slices, notes.sample_interval),
        steps(window, facts.engines(), cpus_of(facts, cpu), cpu.clock(), recent),
        builder(sites, threads, cpu.clock(), facts.engines(),
                {most_alive_in(facts), facts.shows_sections(), !notes.has_several_jobs,
                 facts.has_commands() || cpu.cpus().processes > 1, facts.has<"folded_stretch">(),
                 cpus_of(facts, cpu), window.from},
                of_graph),
        model(facts, window.from, of_model) {
    steps.watch(builder.cpus());
    steps.count_ranks(notes.ranks.size());
  }

  static double cpus_of(const log_facts& facts, const cpu_meter& cpu) {
    return cpu.cpus().processes != 0 ? cpu.cpus().usable : facts.engines();
  }

  using path_by_work = path_meter<path_weight::work>;
  using path_by_time = optional_observer<path_meter<path_weight::time>>;

  thread_table threads;
  engine_meter engines;
  gc_meter gc;
  context_meter contexts;
  spark_meter sparks;
  serial_meter serial;
  wait_meter waits;
  label_meter labels;
  user_event_meter user_events;
  path_by_work by_work;
  site_meter forks;
  scope_meter scopes;
  future_meter futures;
  graph::recent_work recent;
  lock_meter locks;
  path_by_time by_time;
  rank_meter ranks;
  use_meter uses;
  fold_meter folds;
  replay::step_recorder steps;

  using consumers =
      observers<path_by_work, site_meter, scope_meter, future_meter, graph::recent_work, lock_meter,
                serial_meter, context_meter, spark_meter, engine_meter, fold_meter, wait_meter,
                path_by_time, rank_meter, use_meter, replay::step_recorder>;
  consumers of_graph{by_work, forks,   scopes, futures, recent,  locks, serial, contexts,
                     sparks,  engines, folds,  waits,   by_time, ranks, uses,   steps};
  graph::builder<consumers> builder;

  using watchers = observers<engine_meter, gc_meter, context_meter, spark_meter, user_event_meter,
                             label_meter, scope_meter, serial_meter, graph::builder<consumers>>;
  watchers of_model{engines, gc, contexts, sparks, user_events, labels, scopes, serial, builder};
  run_model<watchers> model;
};

run_meter::run_meter() = default;
run_meter::~run_meter() = default;

void run_meter::note(const event& each) {
  cpu_.preview(each);
  switch (each.kind) {
  case id_of("context_run"):
  case id_of("context_stop"):
  case id_of("wait_site"): break;
  case id_of("string"):
  case id_of("message"):
  case id_of("site_callers"):
  case id_of("site_meaning"):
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
  cpu_.start(facts, window_);
  const bool follows_time =
      facts.its_dialect().logs_dependences() && (!has_forks() || cpu_.is_of_whole_program());
  pipeline_ = std::make_unique<pipeline>(facts, notes_, window_, sites_, cpu_, follows_time);
  if (most_legs_ == 0) return;
  pipeline_->by_work.leave(trails_of_work_);
  if (follows_time) pipeline_->by_time->leave(trails_of_time_);
}

bool run_meter::has_forks() const {
  return facts_->has_any<"conjunction_begin", "conjunction_spark">() || notes_.has_folded_forks;
}

/// Times before it were clamped to its start, so only the counts have to go.
void run_meter::open_window() {
  is_open_ = true;
  events_ = events_lost_ = summed_work_ = pipeline_->user_events.count = 0;
  sites_.forget_counts();
  pipeline_->engines.forget_counts();
  pipeline_->gc.forget_counts();
  pipeline_->contexts.forget_counts();
  pipeline_->sparks.forget_counts();
  pipeline_->waits.forget_counts();
  pipeline_->labels.forget_counts();
  pipeline_->locks.forget_counts();
  pipeline_->waits.listener = pipeline_->locks.listener = listener_;
}

bool run_meter::add(const event& each) {
  if (is_past(each)) [[unlikely]]
    return look_past_window(each);
  // An excerpt opens with the counters as they stood.
  if (!is_open_ && each.time >= window_.from &&
      (notes_.excerpt_from == 0 || each.time > notes_.excerpt_from)) [[unlikely]]
    open_window();
  ++events_;
  if (!pipeline_->model.apply(each)) add_other(each);
  return true;
}

bool run_meter::look_past_window(const event& each) {
  if (!is_open_) open_window();
  if (!late_holds_) late_holds_.emplace(*facts_, pipeline_->locks.awaited(), window_.to);
  if (const auto hold = late_holds_->take(each))
    pipeline_->builder.on(instant{window_.to, each.engine}, *hold);
  return late_holds_->wants_more();
}

/// For the events that are no transitions.
void run_meter::add_other(const event& each) {
  const bool has_engine = each.engine != no_engine;
  switch (each.kind) {
  case id_of("events_lost"): events_lost_ += get<"events_lost", "count">(each); break;
  case id_of("summed_work"): summed_work_ += get<"summed_work", "work_ns">(each); break;
  case id_of("summed_waits"):
    pipeline_->waits.include(sites_.by_id(get<"summed_waits", "site">(each)),
                             {static_cast<stop_status>(get<"summed_waits", "status">(each)),
                              static_cast<stop_detail>(get<"summed_waits", "detail">(each))},
                             {.count = get<"summed_waits", "count">(each),
                              .total = get<"summed_waits", "total_ns">(each),
                              .most = get<"summed_waits", "most_ns">(each)});
    break;
  case id_of("time_sample"):
    if (is_open_) add_sample(each);
    ++samples_seen_;
    break;
  case id_of("thread_create"): {
    const std::uint64_t thread = get<"thread_create", "tid">(each) & ~unseen_thread_bit;
    pipeline_->threads.note_os_thread(each.engine,
                                      {thread, each.time, cpu_.is_helper(thread, each.time)});
    break;
  }
  case id_of("message"):
    if (has_engine) ++pipeline_->user_events.count;
    break;
  case id_of("spark_overflow"):
    if (has_engine) pipeline_->sparks.count_overflow();
    break;
  case id_of("heap_allocated"):
    if (has_engine) pipeline_->gc.note_allocated(each.engine, get<"heap_allocated", "bytes">(each));
    break;
  default: marks_.add(each);
  }
}

void run_meter::count_in(samples_by_function& samples, const std::string& function) {
  constexpr std::size_t most_counts = 200'000;
  if (const auto known = samples.find(function); known != samples.end())
    ++known->second;
  else if (functions_counted_++ < most_counts)
    samples[function] = 1;
}

void run_meter::add_sample(const event& sample) {
  pipeline& parts = *pipeline_;
  const std::uint64_t engine = get<"time_sample", "on">(sample);
  const std::string function = centres_.own_function_in(sample);
  const sample_marks& marks = marks_.of(sample);
  if (engine >= facts_->engines()) return;
  const instant at{sample.time, static_cast<std::uint16_t>(engine)};
  parts.builder.note_sample(at, notes_.sample_interval, is_spinning(marks.use));
  const graph::context* const doer = parts.builder.busy_on(at.engine);
  if (doer != nullptr) parts.uses.add(sample, marks, centres_, *doer, parts.builder.cpus());
  if (is_spinning(marks.use)) return;

  if (serial_stretch* stretch = parts.serial.stretch_sampled_on(engine))
    count_in(stretch->samples, function);
  const graph::lock* held = parts.builder.lock_with(marks.held_lock);
  if (held != nullptr) count_in(parts.locks.figures_of(*held).samples, function);
  if (doer == nullptr || !doer->is_active()) return;
  named_thread& thread = parts.threads.all()[doer->thread];
  count_in(thread.samples, function);
  if (const auto own = centres_.own_centre_in(sample);
      own && centres_.is_own(*own) && function != collector_name && function != compiler_name)
    thread.runs_own_code = true;
  parts.waits.add_sample(*doer, sample.time, function);
  parts.steps.add_sample(*doer, sample, centres_, held);
  const auto add_to = [&](auto& path) {
    numbers_samples_ ? path.add_sample(*doer, samples_seen_) : path.add_sample(*doer, function);
  };
  add_to(parts.by_work);
  if (parts.by_time) add_to(*parts.by_time);
}

/// Where conjunctions have the work, any engine could have done any part, so the span tells most.
/// Threads that wait for each other have to be followed in time.
bool run_meter::is_of_threads(const run_figures& run) const {
  if (!pipeline_->by_time || !has_forks()) return pipeline_->by_time.has_value();
  std::uint64_t waiting = 0;
  for (const held_up& each : run.waits.between_threads)
    if (const wait_figures& row = run.waits.rows[each.row]; row.idle == 0) waiting += each.time;
  return run.share_of_run(waiting) >= threshold::worth_a_finding;
}

/// The events say when an engine ran, and the kernel how much work that was.
void run_meter::take_cpu_time(run_figures& run) const {
  if (cpu_.cpus().processes != 0) run.cpus = cpu_.cpus().usable;
  if (!cpu_.has_accounts()) return;
  run.kernel = cpu_.finish(summed_work_);
  constexpr std::uint64_t page_size = 4096;
  constexpr std::uint64_t usual_event_size = 18;
  run.page_faults_of_tracer =
      std::min(usual_event_size * events_, notes_.buffer_size * run.engines()) / page_size;
  for (std::size_t number = 0; number < run.engines(); ++number) {
    time_budget& budget = run.use.engines[number].budget;
    const std::uint64_t both = budget[engine_state::working] + budget[engine_state::waiting];
    budget[engine_state::working] =
        std::min(cpu_.work_of(static_cast<std::uint16_t>(number)), both);
    budget[engine_state::waiting] = both - budget[engine_state::working];
  }
  std::uint64_t from = window_.from;
  for (std::uint64_t& work : run.use.work_by_slice) {
    const std::uint64_t to = from + std::min(run.use.slice_width, window_.to - from);
    work = cpu_.work_between(std::exchange(from, to), to);
  }
}

run_figures run_meter::finish() {
  if (!is_open_) open_window();
  pipeline& parts = *pipeline_;
  parts.builder.end_regions(window_.to);
  parts.model.finish(window_.to);
  parts.builder.finish(window_.to);

  run_figures run;
  run.program = notes_.commands.program();
  run.command = notes_.commands.for_shell();
  run.is_whole = window_.from == 0 && window_.to == facts_->end_time() && !facts_->has<"excerpt">();
  run.its_dialect = &facts_->its_dialect();
  run.window = window_;
  run.events = events_;
  run.user_events = parts.user_events.count;
  run.events_lost = events_lost_;
  run.summed_work = summed_work_;
  run.has_overflowed = parts.model.has_overflowed() || parts.builder.has_overflowed();
  run.use = parts.engines.finish();
  run.busy = parts.uses.finish();
  take_cpu_time(run);
  run.gc = parts.gc.finish(window_.to);
  run.contexts = parts.contexts.figures();
  run.sparks =
      parts.sparks.finish(*facts_, notes_.records("sparks") && !facts_->has<"events_lost">() &&
                                       !facts_->has<"detail_off">());
  run.critical = parts.by_work.finish(sites_.all());
  const std::uint64_t longest_chain = run.critical->length;
  run.steps = parts.steps.finish(longest_chain);
  run.as_cpus = notes_.as_cpus;
  run.outgrows_caches = notes_.most_page_faults > threshold::pages_beyond_caches;
  run.steps.teams.asked_for = std::max<std::size_t>(notes_.openmp_threads, run.as_cpus);
  run.steps.teams.cpus = static_cast<std::size_t>(std::ceil(run.cpus.value_or(0)));
  run.serial = parts.serial.finish();
  run.waits = parts.waits.finish();
  for (wait_figures& row : run.waits.rows) row.callers = sites_.callers_of(row.usual_site.id);
  run.locks = parts.locks.finish();
  if (is_of_threads(run)) run.critical = parts.by_time->finish(sites_.all());
  run.labels = parts.labels.finish();
  run.slowest_to_stop = parts.threads.name_of_context(run.gc.sync.slowest_context);
  run.threads = std::move(parts.threads.all());
  for (named_thread& each : run.threads) each.name = notes_.commands.label(each.name);
  if (run.kernel) {
    for (thread_figures& each : run.kernel->threads) each.name = notes_.commands.label(each.name);
    find_accounts(run.threads, run.kernel->threads);
  }
  take_out_spinning(run);
  run.budget = run.all_engines().budget;
  name_threads(run.threads, run.kernel && !parts.threads.is_by_context() ? &*run.kernel : nullptr);
  group_threads_of_runtime(run.threads, run.waits.idle_threads,
                           run.kernel ? &*run.kernel : nullptr);
  run.job = parts.ranks.finish();
  for (const rank_figures& each : run.job.ranks) {
    if (each.thread <= thread_table::others) continue;
    run.threads[each.thread].name = "rank " + std::to_string(each.rank);
    run.threads[each.thread].kind = "rank *";
  }
  for (const named_thread& each : run.threads)
    if (each.pid != each.tid()) run.kinds_with_threads.insert(each.kind);
  run.is_server = cpu_.cpus().is_server;
  run.tells_clients = facts_->tells_clients();
  run.has_samples = facts_->has<"time_sample">();
  run.has_inspected_samples = facts_->inspects_samples() && run.busy.samples != 0;
  run.sites = &sites_.all();
  add_caveats(run, *facts_, notes_, longest_chain);
  if (!run.span) run.critical.reset();
  if (run.span && most_legs_ != 0)
    run.path = (run.is_of_threads() ? trails_of_time_ : trails_of_work_)
                   .legs_of(pipeline::path_by_work::whole_run, most_legs_);
  share_out_path(run);
  return run;
}

} // namespace tscope::eventlog
