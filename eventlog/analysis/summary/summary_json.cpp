#include "analysis/summary/summary_json.hpp"

#include "analysis/summary/columns.hpp"
#include "analysis/summary/critical_path.hpp"
#include "analysis/summary/forecast_output.hpp"

namespace tscope::eventlog {
namespace {

template <auto Sites> std::vector<table_row> site_rows(const run_figures& run) {
  return rows_of(run, (run.*Sites)());
}

std::vector<table_row> each_thread(const run_figures& run) {
  return run.kernel ? thread_rows(run, run.kernel->threads) : std::vector<table_row>();
}

std::vector<table_row> each_label(const run_figures& run) {
  return thread_rows(run, run.labels);
}

constexpr auto all_listings = std::to_array<listing>({
    {"critical_path", "", critical_path_columns, site_rows<&run_figures::critical_sites>},
    {"sites", "Sites", fork_columns, site_rows<&run_figures::fork_sites>},
    {"futures", "Futures", future_columns, site_rows<&run_figures::future_sites>},
    {"scopes", "Scopes", scope_columns, site_rows<&run_figures::scope_sites>},
    {"locks", "Locks", lock_columns, site_rows<&run_figures::lock_sites>},
    {"holds", "Holders of locks", hold_columns, hold_rows},
    {"ranks", "Ranks", rank_columns, rank_rows},
    {"threads", "Threads", thread_columns, each_thread},
    {"labels", "Threads by label", label_columns, each_label},
    {"waits", "Waits", wait_columns, wait_rows},
});

void write_cpu_time(json_writer& json, const run_figures& run) {
  json("cpus", run.cpus)("as_cpus", run.as_cpus != 0 ? std::optional(run.as_cpus) : std::nullopt);
  json.key("cpu_time");
  if (!run.kernel) {
    json.value(nullptr);
    return;
  }
  const cpu_figures& kernel = *run.kernel;
  json.object([&] {
    json("from", kernel.has_switches ? "switches" : "totals")("step_ns", kernel.step);
    json("on_cpu_ns", kernel.traced.cpu)("kernel_ns", kernel.traced.in_kernel);
    json("spinning_ns", kernel.traced.spinning)("runnable_ns", kernel.traced.runnable);
    json("blocked_ns", kernel.traced.blocked);
    json("process_ns", kernel.process)("tracer_ns", kernel.tracer);
    json("other_programs_ns", kernel.other_programs)("throttled_ns", kernel.throttled);
    json("stolen_ns", kernel.stolen);
  });
}

void write_durations(json_writer& json, const std::string& key, const moments& values) {
  write_row(json, duration_columns(key, [&](const table_row&) -> auto& { return values; }), {});
}

void write_engines(json_writer& json, const run_figures& run) {
  json.key("engines").objects(
      engine_rows(run), [&](const table_row& row) { write_row(json, engine_columns(), row); });
  json.key("engines_in_use").object([&] {
    json("time_ns_by_count", run.use.time_by_working);
    json.key("mean_by_slice").list(run.use.work_by_slice, [&](std::uint64_t work) {
      json.value(run.mean_working(work));
    });
  });
  const engine_figures all = run.all_engines();
  json.key("search").object([&] {
    json("count", all.searches);
    json("success_share", known_ratio(all.successful_searches, all.searches));
    write_durations(json, "wake_delay", run.use.wake_delay);
  });
}

void write_totals(json_writer& json, const run_figures& run) {
  json.key("gc").object([&] {
    json("count", run.gc.pauses.count);
    write_durations(json, "pause", run.gc.pauses);
    write_durations(json, "sync", run.gc.sync.waits);
    json("share", ratio(run.gc.pauses.total, run.elapsed()));
    json("speedup_limit", run.speedup_limit_of_gc());
    json("bytes_copied", run.gc.bytes_copied)("bytes_allocated", run.gc.bytes_allocated);
  });
  const spark_counts& sparks = run.sparks;
  json.key("sparks").object([&] {
    json("created", sparks.created)("converted", sparks.converted)("stolen", sparks.stolen);
    json("taken_back", sparks.taken_back)("overflowed", sparks.overflowed)("dud", sparks.dud);
    json("collected", sparks.collected)("most_alive", sparks.most_alive);
    write_histogram(json.key("histogram"), run.sites->front().figures.conjuncts.sizes);
  });
  json.key("contexts").object([&] {
    json("created", run.contexts.created)("most_alive", run.contexts.alive.peak);
    json("most_runnable", run.contexts.runnable.peak);
  });
}

} // namespace

void write_finding(json_writer& json, const finding& found) {
  const site_name* name = found.place != nullptr ? &found.place->name : nullptr;
  json("kind", found.kind)("at_stake_ns", found.at_stake);
  json("text", found.text);
  json("remedy", found.command.empty() ? found.remedy : found.remedy + " " + found.command);
  json("site", name != nullptr ? std::optional(name->title) : std::nullopt);
  json("location",
       name != nullptr && name->line != 0 ? std::optional(name->location()) : std::nullopt);
  json("thread", found.thread);
  json("from_ns", found.example.from)("to_ns", found.example.to);
}

void write_summary(json_writer& json, const run_summary& run, std::size_t most_rows) {
  static constexpr std::array<std::string_view, 5> certainties{
      "exact", "upper_bound", "lower_bound", "approximate", "unknown"};
  json("elapsed_ns", run.elapsed())("work_ns", run.work)("span_ns", run.span);
  json("parallelism", run.parallelism());
  json("span_is", certainties[static_cast<std::size_t>(run.span_is)]);
  json.key("caveats").list(run.caveats, [&](const caveat& each) { json.value(each.text); });
  json("program", run.program)("from_ns", run.window.from)("to_ns", run.window.to);
  json("events", run.events)("events_lost", run.events_lost);
  write_cpu_time(json, run);
  json.key("budget").object([&] {
    for (std::size_t state = 0; state < state_keys.size(); ++state)
      json(std::string(state_keys[state]) + "_ns", run.budget.times[state]);
  });
  write_forecast(json, run);
  write_path(json, run);
  const bool has_ranks = run.job.ranks.size() > 1;
  json("load_balance", has_ranks ? std::optional(run.job.load_balance()) : std::nullopt);
  json("communication_efficiency",
       has_ranks ? std::optional(run.job.communication_efficiency()) : std::nullopt);
  json("verdict", run.verdict);
  json.key("findings").objects(run.ranked_findings, [&](const finding& each) {
    write_finding(json, each);
  });
  write_engines(json, run);
  write_totals(json, run);
  for (const listing& list : listings()) {
    std::vector<table_row> rows = list.rows(run);
    rows.resize(std::min(rows.size(), most_rows));
    json.key(list.key).objects(
        rows, [&](const table_row& row) { write_row(json, list.its_columns(), row); });
  }
}

std::span<const listing> listings() {
  return all_listings;
}

} // namespace tscope::eventlog
