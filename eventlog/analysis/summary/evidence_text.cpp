#include "analysis/summary/evidence_text.hpp"

#include "analysis/summary/columns.hpp"
#include "analysis/summary/critical_path.hpp"
#include "analysis/summary/labelled.hpp"
#include "analysis/summary/thread_groups.hpp"
#include "analysis/summary/time_budget.hpp"
#include "text/units.hpp"

namespace tscope::eventlog {
namespace {

std::string time_of(const run_summary& run) {
  const std::string budget = budget_of(run);
  return (run.kernel ? labelled("CPUs", use_of_cpus(run)) : "") +
         (budget.empty() ? "" : labelled("Time budget", budget));
}

std::string work_of(const run_summary& run) {
  const bool is_limited_by_lock = run.span && run.work_under_lock() > *run.span;
  std::string text =
      fmt::format("{}, span {}{}, parallelism {}", time_if_known(run.work), time_if_known(run.span),
                  is_limited_by_lock ? ", under one lock " + brief_time(run.work_under_lock()) : "",
                  parallelism_of(run));
  if (run.kernel && !run.kernel->has_switches)
    text += " (CPU time, from totals every " + brief_time(run.kernel->step) + ")";
  return labelled("Work", text);
}

std::string ranks_of(const run_summary& run, bool has_details) {
  constexpr std::size_t most_rows = 4;
  const job_figures& job = run.job;
  if (job.ranks.size() < 2) return "";
  std::vector<table_row> rows = rank_rows(run);
  // The busiest, and the idlest.
  if (rows.size() > most_rows) rows.erase(rows.begin() + most_rows - 1, rows.end() - 1);
  return labelled("Ranks",
                  fmt::format("{} for {}: load balance {:.2f}, communication efficiency {:.2f}",
                              with_commas(job.ranks.size()), brief_time(job.elapsed()),
                              job.load_balance(), job.communication_efficiency())) +
         (has_details ? labelled("", text_table(rank_columns(), view::first_screen, rows)) : "");
}

/// For a program whose contexts are its threads.
std::string top_threads_and_waits(const run_summary& run, std::size_t most_rows) {
  if (!run.kernel || !run.kernel->is_recorded || !run.fork_sites().empty()) return "";
  const auto top = [&](std::string_view label, const columns& all, std::vector<table_row> rows) {
    rows.resize(std::min(rows.size(), most_rows));
    return rows.empty() ? "" : labelled(label, text_table(all, view::first_screen, rows));
  };
  const std::vector<thread_figures> groups = grouped(*run.kernel);
  std::vector<table_row> waits = wait_rows(run);
  // MPI's own threads poll for the whole run.
  if (!run.job.ranks.empty())
    std::erase_if(waits,
                  [](const table_row& row) { return row.waits->why.detail == stop_detail::poll; });
  return top("Threads", thread_columns(), thread_rows(run, groups)) +
         top("Waits", wait_columns(), waits);
}

std::string use_of(const run_summary& run) {
  static constexpr std::array<std::string_view, 9> bars{" ", "▁", "▂", "▃", "▄",
                                                        "▅", "▆", "▇", "█"};
  if (!run.work) return "";
  std::string text = run.cpus ? "CPUs busy     |" : "Engines busy  |";
  for (const std::uint64_t work : run.use.work_by_slice)
    text += bars[std::min<std::size_t>(
        static_cast<std::size_t>(std::lround(8 * ratio(run.mean_working(work), run.cores()))), 8)];
  return text + fmt::format("| mean {}\n", multiple(ratio(*run.work, run.traced_time())));
}

std::string activity_of(const run_summary& run) {
  std::string text;
  for (const auto& [count, fate] : fates_of_sparks(run))
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", with_commas(count), fate);
  if (!text.empty()) text = labelled("Sparks", text);
  if (const moments& pauses = run.gc.pauses; pauses.count != 0)
    text += labelled(
        "GC", fmt::format("{}: {} of the run, which limits speedup to {}",
                          pauses.count == 1
                              ? "1 pause of " + brief_time(pauses.total)
                              : fmt::format("{} pauses of {} to {}, mean {}",
                                            with_commas(pauses.count), brief_time(pauses.least),
                                            brief_time(pauses.most), brief_time(pauses.mean())),
                          percentage(ratio(pauses.total, run.elapsed())),
                          multiple(run.speedup_limit_of_gc().value_or(0))));
  if (const moments& waits = run.gc.sync.waits;
      run.share_of_run(waits.total) > threshold::negligible)
    text +=
        labelled("GC sync", fmt::format("{} of the run, waiting up to {} for all engines to stop",
                                        percentage(ratio(waits.total, run.elapsed())),
                                        brief_time(waits.most)));
  return text;
}

std::string whereabouts_of(const site& place) {
  if (place.index == 0) return "outside the parallel parts";
  // A compiler gives no better name for a lambda.
  return place.name.function == "operator()" ? "" : place.name.function.substr(0, 50);
}

std::string critical_path_of(const run_summary& run, std::size_t most_rows, bool has_details) {
  const std::size_t most_sites = std::min<std::size_t>(most_rows, 4);
  table rows("rl", {});
  const std::vector<const site*> sites = run.critical_sites();
  const bool has_forks = !run.fork_sites().empty();
  for (const site* each : std::span(sites).first(std::min(sites.size(), most_sites)))
    if (has_forks && ratio(each->figures.critical, *run.span) >= threshold::negligible)
      rows.add(
          {critical_share(run, each->figures.critical), each->name.title, whereabouts_of(*each)});
  const std::vector<const site*> scopes = run.scope_sites();
  const auto top = std::ranges::max_element(
      scopes, {}, [](const site* each) { return each->figures.critical_in_scope; });
  if (run.span && top != scopes.end() &&
      ratio((*top)->figures.critical_in_scope, *run.span) > threshold::worth_a_finding)
    rows.add({critical_share(run, (*top)->figures.critical_in_scope), (*top)->name.described(),
              "as a scope"});
  std::string text;
  const auto add = [&](const auto& more) {
    text += labelled(text.empty() ? "Critical path" : "", more);
  };
  if (run.is_of_threads()) {
    if (const table threads = threads_on_path(run, std::min<std::size_t>(most_rows, 5));
        threads.has_rows())
      add(threads);
    if (has_details) add(states_on_path(run));
  }
  if (rows.has_rows()) add(rows);
  if (run.critical && !run.is_of_threads()) {
    samples_by_function samples;
    for (const thread_on_path& each : run.critical->threads) add_samples(samples, each.samples);
    if (!samples.empty() && has_details) add("It runs " + top_functions(samples, 3, 80));
  }
  return text;
}

} // namespace

std::vector<std::pair<std::uint64_t, std::string_view>> fates_of_sparks(const run_figures& run) {
  const spark_counts& sparks = run.sparks;
  // Old versions of GHC log no creation.
  if (sparks.attempted() + sparks.converted == 0) return {};
  const bool are_speculative = run.its_dialect->has_speculative_sparks();
  const std::uint64_t ended = sparks.converted + sparks.taken_back + sparks.collected;
  const bool are_many_lost = are_speculative && run.is_whole && sparks.created > 2 * ended;
  std::vector<std::pair<std::uint64_t, std::string_view>> fates{
      {are_speculative ? sparks.attempted() : sparks.created, "created"},
      {sparks.stolen.value_or(0), "stolen"},
      {sparks.converted, run.its_dialect->word_for_converted()},
      {sparks.taken_back, run.its_dialect->word_for_fizzled()},
      {sparks.overflowed, "overflowed"},
      {sparks.dud, "dud"},
      {sparks.collected, "collected"},
      {are_many_lost ? sparks.created - ended : 0, "with no fate in the log"}};
  std::erase_if(fates, [](const auto& each) { return each.first == 0; });
  return fates;
}

std::string time_if_known(std::optional<std::uint64_t> time) {
  return time ? brief_time(*time) : "unknown";
}

std::string parallelism_of(const run_summary& run) {
  static constexpr std::array<std::string_view, 5> qualifiers{"", "at least ", "at most ", "about ",
                                                              ""};
  const auto parallelism = run.parallelism();
  return parallelism ? std::string(qualifiers[static_cast<std::size_t>(run.span_is)]) +
                           multiple(*parallelism)
                     : "unknown";
}

std::string evidence_of(const run_summary& run) {
  constexpr std::size_t most_rows = 2;
  return ranks_of(run, false) + use_of(run) + critical_path_of(run, most_rows, false);
}

std::string details_of(const run_summary& run) {
  constexpr std::size_t most_rows = 5;
  return time_of(run) + use_of(run) + activity_of(run) + ranks_of(run, true) +
         top_threads_and_waits(run, most_rows) + work_of(run) +
         critical_path_of(run, most_rows, true);
}

} // namespace tscope::eventlog
