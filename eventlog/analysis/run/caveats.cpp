#include "analysis/run/caveats.hpp"

#include "analysis/replay/scenario.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

void doubt(run_figures& run, certainty span_is, std::string reason, bool is_routine = false) {
  const bool conflicts = run.span_is == certainty::upper_bound && span_is == certainty::lower_bound;
  run.span_is = conflicts ? certainty::approximate : std::max(run.span_is, span_is);
  run.caveats.push_back({std::move(reason), is_routine});
}

void add_note(run_figures& run, std::string text, bool is_routine = false) {
  run.caveats.push_back({std::move(text), is_routine});
}

bool has_threads_past_limit(const run_figures& run) {
  constexpr std::size_t most_engines = 512;
  return run.events_lost != 0 && run.engines() >= most_engines;
}

std::string past_the_limit(const run_figures& run) {
  const std::string limit = "Span is unknown: only 512 threads can be traced at once. ";
  if (!run.kernel) return limit + "Work lacks the others.";
  return limit +
         (run.kernel->is_recorded ? "The others count in the totals" : "Work lacks the others") +
         ", and --threads has those that a reading caught.";
}

std::optional<std::string> why_span_is_unknown(const run_figures& run, const log_facts& facts,
                                               const log_notes& notes) {
  if (facts.has<"overview">())
    return "Span is unknown: the log is an overview, without single sparks. Counts of runs and "
           "collections may be too low.";
  if (has_threads_past_limit(run)) return past_the_limit(run);
  if (run.events_lost != 0)
    return fmt::format(
        "Span is unknown, and work too low: {} events were dropped. Use TSCOPE_ON_FULL=wait.",
        run.events_lost);
  if (facts.has<"summed_work">())
    return "Span is unknown: the log passed TSCOPE_MAX_SIZE, and from there on has only sums. Work "
           "is of the whole run, and so is --waits, but without their causes. All else stops "
           "there.";
  if (facts.has<"detail_off">())
    return "Span is unknown: sparks stop where the log passed TSCOPE_MAX_SIZE.";
  if (!notes.records("sparks")) return "Span is unknown: TSCOPE_EVENTS left out the sparks class.";
  if (!facts.its_dialect().logs_dependences() && !facts.has<"conjunction_begin">())
    return "Span is unknown: this runtime's logs hold no dependences. So is the forecast.";
  if (run.has_overflowed)
    return "Span is unknown: too many sparks, conjunctions or futures never end in this log.";
  return std::nullopt;
}

void doubt_regions(run_figures& run) {
  if (!run.span) return;
  const replay::graph_bounds bounds =
      replay::bounds_of(run.steps, replay::amounts_with(run.steps, {}));
  const double share = bounds.span > 0 ? bounds.finest_span / bounds.span : 1;
  // Any team does a little outside its loops and tasks.
  const bool has_loops = 1 - share > threshold::negligible;
  run.finest_span = static_cast<double>(*run.span) * (has_loops ? share : 1);
  if (has_loops)
    doubt(run, certainty::upper_bound,
          "The span takes an OpenMP region as one piece for each thread of this run. The speedups "
          "are for a thread on each core.",
          true);
}

void doubt_cpu_time(run_figures& run) {
  const cpu_figures& kernel = *run.kernel;
  if (kernel.processes > 1 && !kernel.are_distinct)
    add_note(
        run,
        fmt::format("The CPUs are the sum over {} processes, which is too many if they shared any.",
                    kernel.processes));
  if (run.has_work_in_children())
    doubt(run, certainty::approximate,
          "All figures are of this process alone. Its children count as other programs.");
  if (kernel.lacks_threads)
    doubt(run, certainty::approximate,
          fmt::format("The log has more than {} threads. The others share one row, and all their "
                      "running time counts as work.",
                      with_commas(most_threads)));
  if (kernel.switches_lost != 0)
    doubt(run, certainty::approximate,
          fmt::format("The kernel lost {} switch records. Work is still right, but some waits and "
                      "preemptions are missing.",
                      with_commas(kernel.switches_lost)));
  const double off_cpu = 1 - ratio(kernel.work_of_engines, kernel.shown_running);
  if (kernel.has_switches || kernel.shown_running == 0 || off_cpu < threshold::worth_naming) return;
  doubt(run, run.span_is == certainty::exact ? certainty::approximate : certainty::exact,
        fmt::format("Threads were off their CPUs for {} of the time that they show as running. "
                    "Only totals every {} tell of that, so span and figures by site spread it "
                    "evenly, and timelines do not show it.",
                    percentage(off_cpu), brief_time(kernel.step)));
}

void doubt_running_time(run_figures& run, const log_facts& facts, const log_notes& notes) {
  if (facts.has<"overview">() && run.cpus)
    doubt(run, certainty::approximate,
          "The overview lacks the kernel's accounts, so all running time counts as work.");
  const auto cpus = static_cast<std::size_t>(std::ceil(run.cpus.value_or(notes.cpus_with_clocks)));
  const std::vector<std::uint64_t>& times = run.use.time_by_working;
  if (cpus == 0 || cpus + 1 >= times.size()) return;
  const auto crowded = std::span(times).subspan(cpus + 1);
  if (run.share_of_run(std::accumulate(crowded.begin(), crowded.end(), std::uint64_t{0})) >
      threshold::worth_naming)
    doubt(run, certainty::approximate,
          fmt::format(
              "Work and span are too high: more engines show as working than the {} CPUs "
              "that the run had, and the log has no accounts from the kernel to tell who ran.",
              cpus));
}

bool may_hide_pipes(const run_figures& run, const log_facts& facts) {
  return !facts.tells_own_pipes() &&
         std::ranges::any_of(run.waits.rows, [](const wait_figures& row) {
           return row.why.is_for_outside_world();
         });
}

/// What the log lacks of the edges between threads, if it may lack any.
std::string missing_edges(const run_figures& run, const log_facts& facts) {
  const bool has_threads = run.contexts.alive.peak > 1;
  if (const std::uint64_t count = run.contexts.unexplained_waits; has_threads && count != 0)
    return fmt::format("who ended {} wait{} on a condition, semaphore or futex.",
                       with_commas(count), count == 1 ? "" : "s");
  if (run.engines() > 1 && may_hide_pipes(run, facts))
    return "whether other threads ended its reads and writes.";
  if (run.engines() > 1 && run.contexts.in_unknown_waits > threshold::more_than_page_faults &&
      run.share_of_run(run.contexts.in_unknown_waits) > threshold::negligible)
    return "what ended the waits that no hook explains.";
  if (run.job.ranks.size() > 1 &&
      run.share_of_run(ratio(run.job.unmatched, run.job.ranks.size())) > threshold::negligible)
    return "whom MPI's calls waited for, in " + brief_time(run.job.unmatched) + " of them.";
  if (run.contexts.engines_with_roots > 1 && run.job.ranks.empty())
    return "what started some threads.";
  if (has_threads && run.is_of_threads())
    return "what one thread takes from another without having to wait.";
  return "";
}

void doubt_threads(run_figures& run, const log_facts& facts) {
  if (const std::string lacking = missing_edges(run, facts); !lacking.empty())
    doubt(run, certainty::lower_bound,
          "Span is a lower bound, and parallelism and speedups upper ones: the log does not hold " +
              lacking,
          true);
}

/// A greedy scheduler's bound knows of no lock, sleep or input, nor of an order that timing chose.
bool waits_only_for_work(const run_figures& run) {
  std::uint64_t other = run.gc.pauses.total;
  for (const wait_figures& row : run.waits.rows) {
    // A runtime may call any wait for its own work plain `blocked`.
    const bool is_for_work = row.why.is_for_work_of_others() ||
                             (!run.is_of_threads() && row.why == stop_reason{stop_status::blocked});
    // An idle helper waits for ever, and holds nothing up.
    if (!is_for_work && (row.work_after != 0 || row.why.is_lock())) other += row.wait.total;
  }
  for (const lock_figures& each : run.locks) other += each.waited_briefly;
  return run.share_of_run(other) <= 2 * threshold::negligible;
}

void doubt_gaps(run_figures& run, const log_facts& facts, const log_notes& notes) {
  for (const std::string& gap : notes.gaps) {
    if (log_notes::leaves_times_right(gap))
      add_note(run, "The log lacks " + gap + ".");
    else
      doubt(run, certainty::approximate, "Figures are approximate: the log lacks " + gap + ".");
  }
  if (facts.has<"engine_pause">())
    doubt(run, certainty::approximate,
          "Tracing was paused: that time counts as not started, and dependences across it are "
          "missing.");
  if (facts.has<"excerpt">())
    doubt(run, certainty::approximate,
          "Figures are approximate: the log is a part of another, and lacks the dependences that "
          "cross its edges.");
  if (facts.is_unfinished())
    doubt(run, certainty::approximate,
          "Figures are approximate: the log is unfinished. It is live, or its program was killed.");
  else if (facts.is_damaged())
    doubt(run, certainty::approximate, "Figures are approximate: the log is cut or damaged.");
}

void mention_ranks(run_figures& run, const log_notes& notes) {
  if (notes.has_several_jobs)
    add_note(run, "The ranks are not compared, since several have the same number.");
  if (run.job.ranks.size() < 2) return;
  if (run.job.ranks.back().rank + std::size_t{1} != run.job.ranks.size())
    doubt(run, certainty::lower_bound,
          "The log lacks some of the job's ranks, so the slowest may not be in it.");
  if (ratio(run.job.waiting_for_cpu(), run.job.slowest().useful) > threshold::worth_a_finding)
    add_note(
        run,
        fmt::format(
            "The busiest rank waited {} for a CPU, which lowers the communication efficiency too.",
            brief_time(run.job.waiting_for_cpu())));
}

void mention_folding(run_figures& run, const log_facts& facts, const log_notes& notes) {
  const std::string folded = "What took under " + brief_time(notes.grain) + " was folded. ";
  if (facts.has<"overview">()) {
    add_note(run, folded + "The overview lacks its sums, so short waits count as work.");
    return;
  }
  add_note(run,
           folded +
               "That leaves counts, work and span as they are. The critical path by site, "
               "what-ifs, serial time, peaks and the timeline are approximate, and --waits lacks "
               "the folded waits, except for locks.");
  if (facts.has<"excerpt">() || run.window.from != 0 || run.window.to < facts.end_time())
    doubt(run, certainty::approximate,
          "Folded sums come every 5 to 40 ms, so figures by site are that uncertain at the edges.");
}

void suggest_folding(run_figures& run) {
  constexpr std::uint64_t grain = threshold::grain_to_suggest;
  constexpr std::size_t octaves_below_grain = 17;
  std::uint64_t events = 0;
  for (const site& place : *run.sites) {
    const site_figures& figures = place.figures;
    const auto sizes = std::span(figures.conjuncts.sizes.counts).first(octaves_below_grain);
    const std::uint64_t small = std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{0});
    const std::uint64_t local = small - std::min(2 * figures.conjuncts.stolen, small);
    // A fork has seven events for two conjuncts, and an OpenMP task a dozen.
    if (place.is_of_tasks())
      events += 12 * local;
    else if (!place.is_of_team)
      events += 7 * local / 2;
    events += 2 * figures.scopes.durations.count_below(grain);
    if (figures.lock_waits.mean() < grain) events += 3 * figures.lock_waits.count;
  }
  if (run.events >= threshold::events_worth_folding && ratio(events, run.events) >= threshold::most)
    add_note(
        run,
        "Most of this log is detail that took under 100 us. TSCOPE_GRAIN=100us writes only its "
        "sums, for a far smaller log.");
}

void mention_unseen_work(run_figures& run, const log_facts& facts) {
  // Such a log says why nothing ran.
  if (facts.has_any<"wait_site", "engine_pause", "summed_work">()) return;
  if (run.kernel && run.kernel->is_recorded) return;
  const std::uint64_t idle = run.use.time_by_working.front();
  const std::uint64_t unseen =
      idle - std::min(run.gc.pauses.total + run.budget[engine_state::tracer], idle);
  if (unseen > std::max(run.elapsed() / 4, threshold::more_than_start_up))
    add_note(run,
             fmt::format("For {} no engine shows as working. Code outside scheduler::run, contexts "
                         "and scopes counts as work only under ts-record.",
                         brief_time(unseen)));
}

} // namespace

void add_caveats(run_figures& run, const log_facts& facts, const log_notes& notes,
                 std::uint64_t longest_chain) {
  if (!facts.has<"context_run">()) {
    doubt(run, certainty::unknown,
          "Work and span are unknown: the log shows no context running. It needs the sched class, "
          "and a scheduler, a scope or ts-record.");
    return;
  }
  const bool traces_threads = facts.its_dialect().traces_threads();
  run.work = run.kernel ? run.kernel->work_of_engines + run.kernel->work_outside_engines
                        : run.budget[engine_state::working] + run.summed_work;
  if (const auto reason = why_span_is_unknown(run, facts, notes))
    doubt(run, certainty::unknown, *reason);
  else
    run.span = std::min(longest_chain, *run.work); // damaged sums may claim more
  doubt_regions(run);
  if (traces_threads && run.span) doubt_threads(run, facts);
  mention_ranks(run, notes);
  doubt_gaps(run, facts, notes);
  run.has_least_speedup = run.span_is <= certainty::upper_bound && waits_only_for_work(run);
  run.kernel ? doubt_cpu_time(run) : doubt_running_time(run, facts, notes);
  if (notes.grain != 0)
    mention_folding(run, facts, notes);
  else if (traces_threads)
    suggest_folding(run);
  if (traces_threads) mention_unseen_work(run, facts);
}

} // namespace tscope::eventlog
