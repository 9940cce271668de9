#include <fmt/format.h>

#include "analysis/summary/columns.hpp"
#include "analysis/summary/summary_text.hpp"
#include "analysis/summary/thread_groups.hpp"
#include "text/units.hpp"

namespace tscope::eventlog {
namespace {

std::string histogram_of(const octaves& sizes) {
  std::string text;
  for (std::size_t octave = 0; octave < sizes.counts.size(); ++octave)
    if (sizes.counts[octave] != 0)
      text +=
          fmt::format("{}{} under {}", text.empty() ? "" : ", ", with_commas(sizes.counts[octave]),
                      brief_time(std::uint64_t{1} << octave));
  return text;
}

std::string titled(std::string_view title, const columns& all, std::span<const table_row> rows,
                   view wanted = view::text) {
  return std::string(title) +
         (rows.empty() ? ": none in this log\n" : "\n" + text_table(all, wanted, rows).text());
}

std::string holders_of(const run_summary& run) {
  return run.locks.empty() ? "" : titled("\nHolders of locks", hold_columns(), hold_rows(run));
}

} // namespace

std::string table_of_sites(const run_summary& run) {
  const std::vector<table_row> sites = rows_of(run, run.fork_sites());
  std::vector<table_row> conjunctions = sites;
  std::erase_if(conjunctions, [](const table_row& each) { return each.place->is_of_tasks(); });
  const std::vector<table_row> locks = rows_of(run, run.lock_sites());

  std::string text = titled("Conjunctions and tasks", fork_columns(), sites);
  if (!conjunctions.empty())
    text += titled("\nEach conjunction", fork_columns(), conjunctions, view::text_of_durations);
  if (!sites.empty())
    text += titled("\nConjuncts, in all", fork_columns(), sites, view::text_of_conjuncts) +
            "\nSizes of conjuncts\n";
  for (const table_row& each : sites)
    text += wrapped(
        "", each.place->name.title + ": " + histogram_of(each.place->figures.conjuncts.sizes),
        "    ");
  if (!locks.empty()) text += titled("\nLocks", lock_columns(), locks);
  return text + holders_of(run);
}

std::string table_of_futures(const run_summary& run) {
  return titled("Futures", future_columns(), rows_of(run, run.future_sites()));
}

std::string table_of_scopes(const run_summary& run) {
  return titled("Scopes", scope_columns(), rows_of(run, run.scope_sites()));
}

std::string table_of_threads(const run_summary& run) {
  if (!run.labels.empty())
    return titled("Threads by label", label_columns(), thread_rows(run, run.labels));
  if (!run.kernel) return "Threads: this log has no accounts from the kernel\n";
  const std::vector<thread_figures> groups = grouped(*run.kernel);
  return titled("Threads", thread_columns(), thread_rows(run, groups)) +
         (run.job.ranks.empty() ? "" : titled("\nRanks", rank_columns(), rank_rows(run)));
}

std::string table_of_waits(const run_summary& run) {
  return titled("Waits", wait_columns(), wait_rows(run)) + holders_of(run);
}

std::string table_of_engines(const run_summary& run) {
  const engine_figures all = run.all_engines();
  std::vector<table_row> engines = engine_rows(run);
  engines.push_back({&run, nullptr, &all, std::nullopt});

  table use("r", {"working at once", "share of the run"});
  for (std::size_t count = 0; count < run.use.time_by_working.size(); ++count)
    if (const std::uint64_t time = run.use.time_by_working[count]; time != 0)
      use.add({std::to_string(count), percentage(ratio(time, run.elapsed()))});

  std::string text =
      titled("Engines", engine_columns(), engines) + "\n" + use.text() +
      fmt::format("\nContexts: {} created; at most {} alive and {} runnable at once\n",
                  with_commas(run.contexts.created), run.contexts.alive.peak,
                  run.contexts.runnable.peak);
  if (run.sparks.most_alive)
    text += fmt::format("Sparks: at most {} alive at once\n", with_commas(*run.sparks.most_alive));
  if (const moments& delay = run.use.wake_delay; delay.count != 0)
    text += fmt::format(
        "From work appearing to a sleeping engine running it: mean {}, longest {}, {} times\n",
        brief_time(delay.mean()), brief_time(delay.most), with_commas(delay.count));
  return text;
}

} // namespace tscope::eventlog
