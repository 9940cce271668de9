// run_meter: the totals, and how far the log supports them.
#include "analysis/metrics/run_meter.hpp"

#include "text/units.hpp"

#include <fmt/core.h>

namespace tscope::eventlog {

run_summary run_meter::finish() {
  if (!is_open_) open_window();
  run_summary& run = summary_;
  run.graph = graph_->finish(run.window.to);
  run.gc = gc_->finish(run.window.to);
  run.use = engines_->finish();
  run.sites = &sites_.all();
  for (const engine_figures& each : run.use.engines)
    std::ranges::transform(run.budget.times, each.budget.times, run.budget.times.begin(),
                           std::plus{});
  for (const engine_notes& each : notes_)
    run.bytes_allocated += each.allocated - std::min(each.allocated_before, each.allocated);
  count_sparks();
  run.what_if_work = run.graph.what_if_work;
  for (what_if& each : run.what_ifs) each.work = sites_.own_work_of(each.name);
  weigh_critical_path();
  judge_support();
  mention_unseen_work();
  run.findings = find_bottlenecks(run);
  return run;
}

void run_meter::weigh_critical_path() {
  run_summary& run = summary_;
  const chain& path = run.graph.critical_path;
  double firm = 0;
  double what_if_firm = 0;
  for (const auto& [to, time] : path.parts()) {
    if (to.scope == charge::handed_on) continue;
    const site& place = sites_.all()[to.site];
    const double what_if_time = static_cast<double>(time) * place.what_if_share *
                                (to.scope != 0 ? sites_.all()[to.scope].what_if_share : 1);
    const double firm_share = 1 - ratio(place.divisible(), place.figures.critical);
    firm += firm_share * static_cast<double>(time);
    what_if_firm += firm_share * what_if_time;
    if (to.site == 0) run.what_if_serial += what_if_time;
  }
  // Any team does a little outside its loops and tasks.
  const bool has_loops = firm < 0.99 * static_cast<double>(path.length());
  run.what_if_span = path.what_if_length();
  run.least_span = has_loops ? firm : static_cast<double>(path.length());
  run.what_if_least_span = has_loops ? what_if_firm : run.what_if_span;
}

/// A log with the sites of waits says why nothing ran.
void run_meter::mention_unseen_work() {
  constexpr std::uint64_t more_than_start_up = 20'000'000;
  const run_summary& run = summary_;
  if (!run.is_by_tscope || !run.work || has(id_of("wait_site")) || has(id_of("engine_pause")))
    return;
  const std::uint64_t idle = run.use.time_by_working.front();
  const std::uint64_t unseen =
      idle - std::min(run.gc.pauses.total + run.budget[engine_state::tracer], idle);
  if (unseen > std::max(run.elapsed() / 4, more_than_start_up))
    doubt(certainty::exact,
          fmt::format("For {} no engine shows as working. Code outside scheduler::run, contexts "
                      "and scopes counts as work only under ts-record.",
                      brief_time(unseen)));
}

bool run_meter::records(std::string_view event_class) const {
  return !classes_ || classes_->find(event_class) != std::string::npos;
}

/// By their own events where those are all there, since counters come only now and then.
void run_meter::count_sparks() {
  const graph_figures& graph = summary_.graph;
  spark_counts& sparks = summary_.sparks;
  const bool has_all_events =
      records("sparks") && !has(id_of("events_lost")) && !has(id_of("detail_off"));
  if (has_all_events && facts_->has_spark_runs()) sparks.stolen = graph.sparks_stolen;
  if (has(id_of("conjunction_spark")) && (has_all_events || !has(id_of("spark_counters")))) {
    sparks = {.created = graph.sparks_created,
              .overflowed = sparks.overflowed,
              .converted = graph.sparks_run + graph.sparks_stolen,
              .taken_back = graph.sparks_taken_back,
              .stolen = graph.sparks_stolen,
              .most_alive = graph.sparks_alive.peak};
    return;
  }
  if (!has(id_of("spark_counters"))) {
    sparks.converted = graph.sparks_run + graph.sparks_stolen;
    return;
  }
  sparks.overflowed = 0;
  sparks.most_alive = remaining_sparks_.peak;
  const std::array in_order{&sparks.created,   &sparks.dud,       &sparks.overflowed,
                            &sparks.converted, &sparks.collected, &sparks.taken_back};
  for (const engine_notes& each : notes_)
    for (std::size_t index = 0; index < in_order.size(); ++index)
      *in_order[index] +=
          each.sparks[index] - std::min(each.sparks_before[index], each.sparks[index]);
}

void run_meter::doubt(certainty span_is, std::string reason) {
  if (summary_.span_is == certainty::unknown && span_is != certainty::unknown) return;
  const bool conflicts =
      summary_.span_is == certainty::upper_bound && span_is == certainty::lower_bound;
  summary_.span_is = conflicts ? certainty::approximate : std::max(summary_.span_is, span_is);
  summary_.caveats.push_back(std::move(reason));
}

void run_meter::judge_support() {
  using enum certainty;
  run_summary& run = summary_;
  if (!has(id_of("context_run"))) {
    doubt(unknown, "Work and span are unknown: the log shows no context running. It needs the "
                   "sched class, and a scheduler, a scope or ts-record.");
    return;
  }
  run.work = run.budget[engine_state::working];

  if (has(id_of("overview")))
    doubt(unknown, "Span is unknown: the log is an overview, without single sparks. Counts of runs "
                   "and collections may be too low.");
  else if (run.events_lost != 0)
    doubt(unknown,
          fmt::format(
              "Span is unknown, and work too low: {} events were dropped. Use TSCOPE_ON_FULL=wait.",
              run.events_lost));
  else if (has(id_of("detail_off")))
    doubt(unknown, "Span is unknown: sparks stop where the log passed TSCOPE_MAX_SIZE.");
  else if (!records("sparks"))
    doubt(unknown, "Span is unknown: TSCOPE_EVENTS left out the sparks class.");
  else if (facts_->writer() != writer_kind::tscope && !has(id_of("conjunction_begin")))
    doubt(unknown, "Span is unknown: this runtime's logs hold no dependences.");
  else if (run.graph.has_overflowed)
    doubt(unknown,
          "Span is unknown: too many sparks, conjunctions or futures never end in this log.");

  if (run.least_span < static_cast<double>(run.graph.critical_path.length()))
    doubt(upper_bound,
          std::string("The span takes an OpenMP region as one piece for each thread of this run. "
                      "The greatest speedup takes it as a loop that all cores share evenly.") +
              (run.engines() == 1
                   ? " On one thread, serial code in a region looks like a loop; record on two."
                   : ""));
  if (run.is_by_tscope && run.graph.unexplained_waits != 0 && run.graph.contexts_alive.peak > 1)
    doubt(lower_bound,
          "Span is a lower bound, and parallelism and speedups upper ones: the log does not "
          "hold who ended each wait on a condition, semaphore or futex.");
  else if (run.is_by_tscope && run.graph.engines_with_roots > 1)
    doubt(lower_bound,
          "Span is a lower bound, and parallelism and speedups upper ones: the log does not "
          "hold what started some threads.");
  if (run.is_by_tscope && !has(id_of("conjunction_spark")) && !has(id_of("conjunction_begin")) &&
      run.graph.contexts_alive.peak > 1)
    doubt(exact, "Speedups are for the threads that this run had. Given more cores, the program "
                 "may start more.");
  for (const std::string& gap : gaps_)
    doubt(approximate, "Figures are approximate: the log lacks " + gap + ".");
  if (has(id_of("engine_pause")))
    doubt(approximate, "Tracing was paused: that time counts as not started, and dependences "
                       "across it are missing.");
  if (has(id_of("excerpt")))
    doubt(approximate, "Span is approximate: the log is a part of another, and lacks the "
                       "dependences that cross its edges.");
  if (facts_->is_damaged() || facts_->is_unfinished())
    doubt(approximate, "Figures are approximate: the log is cut, damaged or unfinished.");
  if (run.span_is != unknown) run.span = run.graph.critical_path.length();
}

} // namespace tscope::eventlog
