#include "analysis/summary/summary_text.hpp"
#include "text/table.hpp"
#include "text/units.hpp"

#include <fmt/core.h>

namespace tscope::eventlog {
namespace {

template <class Part> std::string share_or_dash(Part part, std::uint64_t whole) {
  return whole != 0 ? percentage(ratio(part, whole)) : "-";
}

template <class Total> std::string mean_or_dash(Total total, std::uint64_t count) {
  return count != 0 ? brief_time(ratio(total, count)) : "-";
}

std::string level_of(std::uint64_t integral, std::uint64_t duration, const level& count) {
  return (duration != 0 ? fmt::format("{:.2f}", ratio(integral, duration)) : "-") +
         fmt::format(" / {}", count.peak);
}

std::string histogram_of(const octaves& sizes) {
  std::string text;
  for (std::size_t octave = 0; octave < sizes.counts.size(); ++octave)
    if (sizes.counts[octave] != 0)
      text +=
          fmt::format("{}{} under {}", text.empty() ? "" : ", ", with_commas(sizes.counts[octave]),
                      brief_time(std::uint64_t{1} << octave));
  return text;
}

std::string titled(std::string_view title, const table& rows) {
  return std::string(title) + (rows.has_rows() ? "\n" + rows.text() : ": none in this log\n");
}

} // namespace

std::string table_of_sites(const run_summary& run) {
  table work("lr", {"site", "count", "work", "own work", "span", "parallelism", "critical",
                    "sparks", "stolen"});
  table durations("lr", {"site", "least", "mean", "longest", "deviation", "running (mean / peak)",
                         "runnable", "same engine"});
  table conjuncts("lr", {"site", "count", "mean size", "as a spark", "running", "blocked",
                         "runnable", "until the join"});
  std::string histograms;
  for (const site* each : run.fork_sites()) {
    const conjunction_figures& forks = each->figures.conjunctions;
    const conjunct_figures& parts = each->figures.conjuncts;
    const std::string& title = each->name.title;
    const bool has_span = run.span && !each->is_of_tasks();
    work.add({title + (each->is_of_tasks() ? " (tasks)" : ""), with_commas(each->count()),
              brief_time(each->work()), brief_time(each->figures.own_work),
              has_span ? brief_time(forks.span) : "-",
              has_span ? fmt::format("{:.2f}", ratio(each->work(), forks.span)) : "-",
              critical_share(run, each->figures.critical), with_commas(parts.sparks),
              share_or_dash(parts.stolen, parts.sparks)});
    if (!each->is_of_tasks())
      durations.add(
          {title, brief_time(forks.duration.least), brief_time(forks.duration.mean()),
           brief_time(forks.duration.most), brief_time(forks.duration.deviation()),
           level_of(each->figures.own_work, forks.outermost_duration, each->running),
           level_of(parts.as_spark + parts.runnable, forks.outermost_duration, each->runnable),
           share_or_dash(forks.ended_at_home, forks.duration.count)});
    conjuncts.add({title, with_commas(parts.size.count), brief_time(parts.size.mean()),
                   brief_time(parts.as_spark), brief_time(each->figures.own_work),
                   brief_time(parts.blocked), brief_time(parts.runnable),
                   brief_time(parts.until_join)});
    histograms += wrapped("", title + ": " + histogram_of(parts.sizes), "    ");
  }
  std::string text = titled("Conjunctions and tasks", work);
  if (durations.has_rows()) text += titled("\nEach conjunction", durations);
  if (work.has_rows())
    text += titled("\nConjuncts, in all", conjuncts) + "\nSizes of conjuncts\n" + histograms;

  table locks("lr", {"site", "waits", "total", "mean", "longest"});
  for (const site* each : run.lock_sites()) {
    const moments& waits = each->figures.lock_waits;
    locks.add({each->name.title, with_commas(waits.count), brief_time(waits.total),
               brief_time(waits.mean()), brief_time(waits.most)});
  }
  return locks.has_rows() ? text + titled("\nLocks", locks) : text;
}

std::string table_of_futures(const run_summary& run) {
  table rows("lr", {"future", "count", "reads", "suspended", "mean read - set", "blocked",
                    "mean set to conjunct's end"});
  for (const site* each : run.future_sites()) {
    const future_figures& futures = each->figures.futures;
    rows.add({each->name.described(), with_commas(futures.count), with_commas(futures.reads),
              share_or_dash(futures.suspended, futures.reads),
              mean_or_dash(futures.read_minus_set, futures.reads), brief_time(futures.blocked),
              mean_or_dash(futures.set_to_conjunct_end, futures.sets_in_conjuncts)});
  }
  return titled("Futures", rows);
}

std::string table_of_scopes(const run_summary& run) {
  table rows("lr", {"scope", "count", "total", "own work", "running", "blocked", "median", "99%",
                    "longest", "critical"});
  for (const site* each : run.scope_sites()) {
    const scope_figures& scopes = each->figures.scopes;
    rows.add({each->name.described(), with_commas(scopes.duration.count), brief_time(scopes.total),
              brief_time(each->figures.own_in_scope), brief_time(scopes.running),
              brief_time(scopes.total - scopes.running),
              brief_time(scopes.durations.at(0.5, scopes.duration)),
              brief_time(scopes.durations.at(0.99, scopes.duration)),
              brief_time(scopes.duration.most),
              critical_share(run, each->figures.critical_in_scope)});
  }
  return titled("Scopes", rows);
}

std::string table_of_engines(const run_summary& run) {
  table rows("r", {"engine", "working", "GC", "searching", "waiting", "tracer", "absent", "runs",
                   "steals", "searches", "found work"});
  const auto add = [&](std::string name, const engine_figures& each, std::uint64_t whole) {
    table::row cells{std::move(name)};
    for (const std::uint64_t time : each.budget.times) cells.push_back(share_or_dash(time, whole));
    cells.insert(cells.end(),
                 {with_commas(each.runs), with_commas(each.steals), with_commas(each.searches),
                  share_or_dash(each.successful_searches, each.searches)});
    rows.add(cells);
  };
  for (std::size_t number = 0; number < run.engines(); ++number)
    add(std::to_string(number), run.use.engines[number], run.elapsed());
  add("all", run.all_engines(), run.elapsed() * run.engines());

  table use("r", {"working at once", "share of the run"});
  for (std::size_t count = 0; count < run.use.time_by_working.size(); ++count)
    if (run.use.time_by_working[count] != 0)
      use.add(
          {std::to_string(count), share_or_dash(run.use.time_by_working[count], run.elapsed())});

  std::string text =
      titled("Engines", rows) + "\n" + use.text() +
      fmt::format("\nContexts: {} created; at most {} alive and {} runnable at once\n",
                  with_commas(run.graph.contexts_created), run.graph.contexts_alive.peak,
                  run.graph.contexts_runnable.peak);
  if (run.sparks.most_alive)
    text += fmt::format("Sparks: at most {} alive at once\n", with_commas(*run.sparks.most_alive));
  if (const moments& delay = run.use.wake_delay; delay.count != 0)
    text += fmt::format(
        "From work appearing to a sleeping engine running it: mean {}, longest {}, {} times\n",
        brief_time(delay.mean()), brief_time(delay.most), with_commas(delay.count));
  return text;
}

} // namespace tscope::eventlog
