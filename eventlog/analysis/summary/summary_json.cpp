#include "analysis/summary/summary_json.hpp"

namespace tscope::eventlog {
namespace {

template <class Part, class Whole> std::optional<double> known_ratio(Part part, Whole whole) {
  return whole != 0 ? std::optional(ratio(part, whole)) : std::nullopt;
}

class summary_writer {
public:
  summary_writer(json_writer& out, const run_summary& summary, std::size_t most_rows)
      : json_(out), run_(summary), most_rows_(most_rows) {}

  void write() {
    static constexpr std::array<std::string_view, 5> certainties{
        "exact", "upper_bound", "lower_bound", "approximate", "unknown"};
    json_("elapsed_ns", run_.elapsed())("work_ns", run_.work)("span_ns", run_.span)(
        "parallelism", run_.parallelism());
    json_("span_is", certainties[static_cast<std::size_t>(run_.span_is)])("caveats", run_.caveats);
    json_("program", run_.program)("from_ns", run_.window.from)("to_ns", run_.window.to)(
        "events", run_.events)("events_lost", run_.events_lost);
    json_.key("budget").object([&] { budget(run_.budget); });
    json_.key("speedup");
    speedups(&run_summary::speedup);
    write_what_if();
    json_.key("findings").objects(run_.findings, [&](const bottleneck& each) {
      json_("kind", each.kind)("at_stake_ns", each.at_stake)("text", each.text)("remedy",
                                                                                each.remedy);
      json_("site", each.place != nullptr ? std::optional(each.place->name.title) : std::nullopt);
      json_("location", each.place != nullptr && each.place->name.line != 0
                            ? std::optional(each.place->name.location())
                            : std::nullopt);
      json_("from_ns", each.example.from)("to_ns", each.example.to);
    });
    engines();
    totals();
    json_.key("critical_path").objects(first_of(run_.critical_sites()), [&](const site* each) {
      name(*each);
      json_("time_ns", each->figures.critical)("share", share_of_span(each->figures.critical));
    });
    json_.key("sites").objects(first_of(run_.fork_sites()),
                               [&](const site* each) { fork_site(*each); });
    json_.key("futures").objects(first_of(run_.future_sites()),
                                 [&](const site* each) { future_site(*each); });
    json_.key("scopes").objects(first_of(run_.scope_sites()),
                                [&](const site* each) { scope_site(*each); });
    json_.key("locks").objects(first_of(run_.lock_sites()), [&](const site* each) {
      name(*each);
      durations("wait", each->figures.lock_waits);
    });
  }

private:
  [[nodiscard]] std::optional<double> share_of_span(std::uint64_t time) const {
    return known_ratio(time, run_.span.value_or(0));
  }

  [[nodiscard]] std::vector<const site*> first_of(std::vector<const site*> rows) const {
    rows.resize(std::min(rows.size(), most_rows_));
    return rows;
  }

  void histogram(const octaves& sizes) {
    json_.key("histogram").list([&] {
      for (std::size_t octave = 0; octave < sizes.counts.size(); ++octave)
        if (const std::uint64_t count = sizes.counts[octave]; count != 0)
          json_.object([&] { json_("below_ns", std::uint64_t{1} << octave)("count", count); });
    });
  }

  void budget(const time_budget& times) {
    for (std::size_t state = 0; state < state_keys.size(); ++state)
      json_(std::string(state_keys[state]) + "_ns", times.times[state]);
  }

  void durations(std::string_view key, const moments& values) {
    const auto if_any = [&](auto value) {
      return values.count != 0 ? std::optional(value) : std::nullopt;
    };
    json_.key(key).object([&] {
      json_("count", values.count)("total_ns", values.total)("least_ns", if_any(values.least))(
          "mean_ns", if_any(values.mean()));
      json_("most_ns", if_any(values.most))("deviation_ns", if_any(values.deviation()));
    });
  }

  void name(const site& place) {
    json_("site", place.name.title)("function", place.name.function)("file", place.name.file)(
        "line", place.name.line);
  }

  void speedups(speedup_range (run_summary::*on)(unsigned) const) {
    if (!run_.parallelism()) {
      json_.raw("null");
      return;
    }
    json_.objects(predicted_cores, [&](unsigned cores) {
      json_("cores", cores)("least", (run_.*on)(cores).least)("most", (run_.*on)(cores).most);
    });
  }

  void write_what_if() {
    json_.key("what_if");
    if (run_.what_ifs.empty()) {
      json_.raw("null");
      return;
    }
    const auto if_known = [&](double time) {
      return run_.span ? std::optional(std::llround(time)) : std::nullopt;
    };
    json_.object([&] {
      json_.key("faster").objects(run_.what_ifs, [&](const what_if& each) {
        json_("site", each.name)("times", each.speedup);
      });
      json_("work_ns", if_known(run_.what_if_work))("span_ns", if_known(run_.what_if_span));
      json_("parallelism", known_ratio(run_.what_if_work, run_.span ? run_.what_if_span : 0));
      json_("gain", run_.parallelism() ? std::optional(run_.what_if_gain()) : std::nullopt)
          .key("speedup");
      speedups(&run_summary::what_if_speedup);
    });
  }

  void engines() {
    json_.key("engines").objects(run_.use.engines, [&](const engine_figures& each) {
      json_("engine", &each - run_.use.engines.data());
      budget(each.budget);
      json_("runs", each.runs)("steals", each.steals)("searches", each.searches)(
          "successful_searches", each.successful_searches);
    });
    json_.key("engines_in_use").object([&] {
      json_("time_ns_by_count", run_.use.time_by_working).key("mean_by_slice");
      json_.list(run_.use.work_by_slice,
                 [&](std::uint64_t work) { json_.value(run_.mean_working(work)); });
    });
    const engine_figures all = run_.all_engines();
    json_.key("search").object([&] {
      json_("count", all.searches)("success_share",
                                   known_ratio(all.successful_searches, all.searches));
      durations("wake_delay", run_.use.wake_delay);
    });
  }

  void totals() {
    json_.key("gc").object([&] {
      json_("count", run_.gc.pauses.count);
      durations("pause", run_.gc.pauses);
      json_("share", ratio(run_.gc.pauses.total, run_.elapsed()))("speedup_limit",
                                                                  run_.speedup_limit_of_gc());
      json_("bytes_copied", run_.gc.bytes_copied)("bytes_allocated", run_.bytes_allocated);
    });
    const spark_counts& sparks = run_.sparks;
    json_.key("sparks").object([&] {
      json_("created", sparks.created)("converted", sparks.converted)("stolen", sparks.stolen)(
          "taken_back", sparks.taken_back);
      json_("overflowed", sparks.overflowed)("dud", sparks.dud)("collected", sparks.collected)(
          "most_alive", sparks.most_alive);
      histogram(run_.sites->front().figures.conjuncts.sizes);
    });
    json_.key("contexts").object([&] {
      json_("created", run_.graph.contexts_created)("most_alive", run_.graph.contexts_alive.peak)(
          "most_runnable", run_.graph.contexts_runnable.peak);
    });
  }

  void fork_site(const site& place) {
    const conjunction_figures& forks = place.figures.conjunctions;
    const conjunct_figures& conjuncts = place.figures.conjuncts;
    const bool has_span = run_.span && !place.is_of_tasks();
    name(place);
    json_("kind", place.is_of_tasks() ? "task" : "conjunction")("count", place.count())(
        "work_ns", place.work());
    json_("own_work_ns",
          place.figures.own_work)("span_ns", has_span ? std::optional(forks.span) : std::nullopt);
    json_("parallelism", known_ratio(place.work(), has_span ? forks.span : 0))(
        "critical_share", share_of_span(place.figures.critical));
    durations("duration", forks.duration);
    json_("sparks", conjuncts.sparks)("stolen_share",
                                      known_ratio(conjuncts.stolen, conjuncts.sparks));
    json_("same_engine_share", known_ratio(forks.ended_at_home, forks.duration.count));
    json_("peak_running", place.running.peak)(
        "mean_running", known_ratio(place.figures.own_work, forks.outermost_duration));
    json_("peak_runnable", place.runnable.peak)(
        "mean_runnable",
        known_ratio(conjuncts.as_spark + conjuncts.runnable, forks.outermost_duration));
    json_.key("conjuncts").object([&] {
      json_("as_spark_ns", conjuncts.as_spark)("running_ns", place.figures.own_work)(
          "blocked_ns", conjuncts.blocked);
      json_("runnable_ns", conjuncts.runnable)("until_join_ns", conjuncts.until_join);
      durations("size", conjuncts.size);
      histogram(conjuncts.sizes);
    });
  }

  void future_site(const site& place) {
    const future_figures& futures = place.figures.futures;
    name(place);
    json_("count", futures.count)("reads", futures.reads)(
        "suspended_share", known_ratio(futures.suspended, futures.reads));
    json_("mean_read_minus_set_ns",
          known_ratio(futures.read_minus_set, futures.reads))("blocked_ns", futures.blocked);
    json_("mean_set_to_conjunct_end_ns",
          known_ratio(futures.set_to_conjunct_end, futures.sets_in_conjuncts));
  }

  void scope_site(const site& place) {
    const scope_figures& scopes = place.figures.scopes;
    name(place);
    json_("count", scopes.duration.count)("total_ns", scopes.total)("own_ns",
                                                                    place.figures.own_in_scope);
    json_("running_ns", scopes.running)("blocked_ns", scopes.total - scopes.running)(
        "median_ns", scopes.durations.at(0.5, scopes.duration));
    json_("p99_ns", scopes.durations.at(0.99, scopes.duration))("longest_ns", scopes.duration.most);
    json_("critical_share", share_of_span(place.figures.critical_in_scope));
  }

  json_writer& json_;
  const run_summary& run_;
  std::size_t most_rows_;
};

} // namespace

void write_summary(json_writer& json, const run_summary& run, std::size_t most_rows) {
  summary_writer(json, run, most_rows).write();
}

} // namespace tscope::eventlog
