#include "analysis/metrics/run_meter.hpp"

#include "text/units.hpp"

#include <fmt/core.h>

namespace tscope::eventlog {

run_meter::run_meter(time_window wanted, const std::vector<what_if>& what_ifs)
    : wanted_(wanted), sites_(what_ifs) {
  summary_.what_ifs = what_ifs;
}

void run_meter::note(const event& each) {
  switch (each.kind) {
  case id_of("string"):
  case id_of("site"): sites_.define(each); break;
  case id_of("cost_centre"): centres_.define(each); break;
  case id_of("excerpt"): excerpt_from_ = std::max(excerpt_from_, each.time); break;
  case id_of("marker"): {
    constexpr std::size_t most_gaps = 16;
    const std::string_view text = value_of<"marker", "text">(each).bytes;
    if (text.starts_with(gap_marker) && gaps_.size() < most_gaps)
      gaps_.emplace(text.substr(gap_marker.size()));
    break;
  }
  case id_of("setting"):
    if (value_of<"setting", "variable">(each).bytes == "TSCOPE_EVENTS")
      classes_ = value_of<"setting", "value">(each).bytes;
    break;
  case id_of("arguments"):
    if (!summary_.program.empty()) break;
    summary_.program = value_of<"arguments", "arguments">(each).bytes;
    summary_.program.erase(summary_.program.find_last_not_of('\0') + 1);
    std::ranges::replace(summary_.program, '\0', ' ');
    break;
  default: break;
  }
}

void run_meter::start(const header& declared, const log_facts& facts) {
  declared_ = &declared;
  facts_ = &facts;
  if (wanted_.from > facts.end_time())
    throw std::runtime_error(fmt::format("the log ends at {}, before the window starts",
                                         describe_time(facts.end_time())));
  const std::uint64_t to = std::min(wanted_.to, facts.end_time());
  summary_.window = {std::min(std::max(wanted_.from, excerpt_from_), to), to};
  summary_.is_by_tscope = declared.is_tscope();
  const bool ends_things = declared.is_tscope() && !facts.has_gaps();
  engines_.emplace(facts.engines(), summary_.window, has(id_of("engine_create")));
  gc_.emplace(facts.engines(), has(id_of("gc_stats")));
  graph_.emplace(sites_, *engines_, facts.engines(),
                 ends_things ? ~std::size_t{0} : std::size_t{30'000});
  notes_.resize(facts.engines());
}

/// Times before it were clamped to its start, so only the counts have to go.
void run_meter::open_window() {
  is_open_ = true;
  engines_->forget_counts();
  gc_->forget_counts();
  graph_->forget_counts();
  summary_.events = summary_.user_events = summary_.events_lost = summary_.sparks.overflowed = 0;
  remaining_sparks_.peak = remaining_sparks_.now;
  for (engine_notes& each : notes_) {
    each.sparks_before = each.sparks;
    each.allocated_before = each.allocated;
  }
}

bool run_meter::add(const event& each) {
  if (each.time >= wanted_.to) [[unlikely]]
    return false;
  // An excerpt opens with the counters as they stood.
  if (!is_open_ && each.time >= summary_.window.from &&
      (excerpt_from_ == 0 || each.time > excerpt_from_)) [[unlikely]]
    open_window();
  ++summary_.events;
  const std::uint64_t now = std::max(each.time, summary_.window.from);
  const std::uint16_t on = each.engine;
  if (on == no_engine) [[unlikely]] {
    add_rare(each, now);
    return true;
  }
  task_graph& graph = *graph_;
  switch (each.kind) {
  case id_of("spark_create"): break;
  case id_of("conjunction_begin"):
    graph.begin_conjunction(on, id_in(each), get<"conjunction_begin", "site">(each), now);
    break;
  case id_of("conjunction_spark"):
    graph.create_spark(
        on, spark_key(summary_.is_by_tscope ? on : 0, get<"conjunction_spark", "spark">(each)),
        id_in(each), now);
    break;
  case id_of("conjunct_end"): graph.end_conjunct(on, id_in(each), now); break;
  case id_of("conjunction_end"):
    take_context_up(on, now);
    graph.end_conjunction(on, id_in(each), now);
    break;
  case id_of("spark_fizzle"):
    if (summary_.is_by_tscope)
      graph.take_back_spark(
          on, spark_key(get<"spark_fizzle", "creator">(each), get<"spark_fizzle", "spark">(each)),
          now);
    break;
  case id_of("context_run"):
    notes_[on].context_aside = 0;
    graph.run_context(on, context_in(each), now);
    break;
  case id_of("context_stop"): add_stop(each, now); break;
  case id_of("scope_begin"):
    summary_.user_events += 2;
    graph.begin_scope(on, get<"scope_begin", "site">(each), get<"scope_begin", "depth">(each), now);
    break;
  case id_of("scope_end"): graph.end_scope(on, get<"scope_end", "depth">(each), now); break;
  case id_of("message"): ++summary_.user_events; break;
  case id_of("spark_overflow"): ++summary_.sparks.overflowed; break;
  case id_of("old_spark_run"):
  case id_of("old_spark_steal"):
  case id_of("mercury_spark_run"):
  case id_of("mercury_spark_steal"):
  case id_of("spark_run"):
  case id_of("spark_steal"): add_spark_taken(each, now); break;
  case id_of("spark_site"): graph.set_spark_site(on, get<"spark_site", "site">(each)); break;
  case id_of("wait_site"): graph.set_wait_site(on, get<"wait_site", "site">(each)); break;
  case id_of("conjunct_begin"): graph.begin_conjunct(on, id_in(each), now); break;
  case id_of("future_create"):
    graph.create_future(id_in(each), get<"future_create", "site">(each));
    break;
  case id_of("future_set"): graph.set_future(on, id_in(each), now); break;
  case id_of("future_read"): graph.read_future(on, id_in(each), now); break;
  case id_of("future_wait"): graph.wait_for_future(on, id_in(each), now); break;
  case id_of("future_resume"): graph.resume_from_future(on, now); break;
  case id_of("future_end"): graph.end_future(id_in(each)); break;
  case id_of("gate_arrive"): graph.arrive_at_gate(on, id_in(each), now); break;
  case id_of("gate_pass"): graph.pass_gate(on, id_in(each), now); break;
  case id_of("gate_end"): graph.end_gate(id_in(each)); break;
  case id_of("search_context"):
  case id_of("search_local_spark"):
  case id_of("search_steal"):
    if (!summary_.is_by_tscope) set_context_aside(on, now);
    engines_->search(on, now);
    break;
  case id_of("engine_sleep"): engines_->sleep(on, now); break;
  default: add_rare(each, now);
  }
  return true;
}

void run_meter::set_context_aside(std::uint16_t engine, std::uint64_t now) {
  if (engines_->state_of(engine) != engine_state::working) return;
  notes_[engine].context_aside = graph_->activity_of(engine).context;
  graph_->stop_context(engine, stop_status::yield, stop_detail::none, now);
}

void run_meter::add_stop(const event& each, std::uint64_t now) {
  notes_[each.engine].context_aside = 0;
  const auto status = static_cast<stop_status>(declared_->status_of(each));
  const bool has_detail = declared_->is_tscope() && status != stop_status::black_hole;
  graph_->stop_context(each.engine, status,
                       has_detail ? static_cast<stop_detail>(get<"context_stop", "detail">(each))
                                  : stop_detail::none,
                       now);
  // GHC puts such a thread back on its queue without a word.
  if (!declared_->is_tscope() && status <= stop_status::yield)
    graph_->make_runnable(context_in(each), now);
}

void run_meter::add_spark_taken(const event& each, std::uint64_t now) {
  take_context_up(each.engine, now);
  const auto run = [&](std::uint16_t creator, std::uint32_t spark, std::uint32_t context,
                       bool is_stolen) {
    const bool lacks_context = !summary_.is_by_tscope && context == 0 &&
                               engines_->state_of(each.engine) != engine_state::working;
    graph_->run_spark(each.engine, spark_key(creator, spark),
                      lacks_context ? task_graph::next_to_run : context, is_stolen, now);
  };
  switch (each.kind) {
  case id_of("spark_run"): run(each.engine, get<"spark_run", "spark">(each), 0, false); break;
  case id_of("spark_steal"):
    run(get<"spark_steal", "victim">(each), get<"spark_steal", "spark">(each), 0, true);
    break;
  case id_of("old_spark_run"):
    run(0, get<"old_spark_run", "spark">(each), context_in(each), false);
    break;
  case id_of("old_spark_steal"):
    run(0, get<"old_spark_steal", "spark">(each), context_in(each), true);
    break;
  case id_of("mercury_spark_run"): run(0, get<"mercury_spark_run", "spark">(each), 0, false); break;
  default: run(0, get<"mercury_spark_steal", "spark">(each), 0, true);
  }
}

void run_meter::set_presence(std::uint16_t engine, bool is_present, std::uint64_t now) {
  if (engine >= notes_.size()) return;
  if (!is_present) graph_->stop_context(engine, stop_status::yield, stop_detail::none, now);
  if (!is_present || engines_->state_of(engine) == engine_state::absent)
    engines_->enter(engine, is_present ? engine_state::waiting : engine_state::absent, now);
}

void run_meter::add_rare(const event& each, std::uint64_t now) {
  switch (each.kind) {
  case id_of("context_create"): graph_->create_context(each.engine, context_in(each), now); return;
  case id_of("context_runnable"):
  case id_of("context_wake"): graph_->make_runnable(context_in(each), now); return;
  case id_of("context_release"): graph_->release_context(context_in(each)); return;
  case id_of("engine_create"):
  case id_of("engine_delete"):
    set_presence(get<"engine_create", "number">(each), each.kind == id_of("engine_create"), now);
    return;
  case id_of("time_sample"):
    if (is_open_)
      graph_->add_sample(static_cast<std::uint16_t>(get<"time_sample", "on">(each)),
                         [&] { return centres_.own_function_in(each); });
    return;
  case id_of("events_lost"): summary_.events_lost += get<"events_lost", "count">(each); return;
  default: break;
  }
  if (each.engine == no_engine) return;
  engine_notes& counters = notes_[each.engine];
  switch (each.kind) {
  case id_of("engine_pause"):
  case id_of("engine_resume"):
    set_presence(each.engine, each.kind == id_of("engine_resume"), now);
    break;
  case id_of("tracer_wait"):
    engines_->end_tracer_wait(each.engine, get<"tracer_wait", "duration_ns">(each), now);
    break;
  case id_of("gc_begin"):
    graph_->stop_context(each.engine, stop_status::yield, stop_detail::gc, now);
    engines_->enter(each.engine, engine_state::gc, now);
    gc_->begin(each.engine, now);
    break;
  case id_of("gc_end"):
    if (engines_->state_of(each.engine) == engine_state::gc)
      engines_->enter(each.engine, engine_state::waiting, now);
    gc_->end(each.engine, now);
    break;
  case id_of("gc_stats"): gc_->lead(each); break;
  case id_of("heap_allocated"): counters.allocated = get<"heap_allocated", "bytes">(each); break;
  case id_of("spark_counters"): {
    const std::uint64_t remaining = get<"spark_counters", "remaining">(each) & 0xffffffffU;
    counters.sparks = totals_in(each);
    remaining_sparks_.now +=
        static_cast<std::int64_t>(remaining - std::exchange(counters.remaining, remaining));
    remaining_sparks_.peak = std::max(remaining_sparks_.peak, remaining_sparks_.now);
    break;
  }
  default: break;
  }
}

} // namespace tscope::eventlog
