// How well the run used its cores, which is said whether or not there are findings.
#pragma once

#include "analysis/forecast/slowed_work.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {

inline bool keeps_busy(const run_figures& run, double cores) {
  return run.work && run.traced_time() != 0 &&
         ratio(*run.work, run.traced_time()) >= threshold::busy_enough * cores;
}

inline std::string where_the_rest_goes(const run_figures& run) {
  if (run.kernel && run.is_whole && run.elapsed() < threshold::shortest_run_to_judge)
    return " The run is too short to judge, since the tracer takes about 2 ms to start and stop.";
  if (const std::size_t workers = run.workers();
      static_cast<double>(workers) < run.cores() && keeps_busy(run, static_cast<double>(workers)))
    return fmt::format(" It has only {}.", workers == run.engines()
                                               ? run.engines_in_words()
                                               : fmt::format("{} thread{} with work", workers,
                                                             workers == 1 ? "" : "s"));
  if (run.kernel && run.share_of_work(run.kernel->traced.spinning) > threshold::a_good_part)
    return " Its threads spin for " + brief_time(run.kernel->traced.spinning) + " while they wait.";
  if (run.waits.rows.empty()) return "";
  // An idle helper waits longest of all, and nothing comes of it.
  const wait_figures& row = *std::ranges::max_element(run.waits.rows, {}, [](const auto& each) {
    return std::tuple(each.work_after + each.work_after_stall != 0, each.wait.total - each.idle,
                      each.wait.total);
  });
  if (run.share_of_run(row.wait.total) < threshold::worth_naming) return "";
  return fmt::format(" The main reason for waiting is \"{}\"{}: {} in all.", run.reason_of(row),
                     at_site(*row.place), brief_time(row.wait.total));
}

inline std::string crowd_on_cpus(const run_figures& run) {
  if (!run.kernel || !run.kernel->is_crowded()) return "";
  return fmt::format(" About {:.0f} threads want to run at once.",
                     run.kernel->threads_when_crowded);
}

inline std::string without_samples(const run_figures& run) {
  const bool is_recorded =
      !run.its_dialect->traces_threads() || (run.kernel && run.kernel->is_recorded);
  if (run.has_samples)
    return " Its samples cannot tell whether that work is useful, or spins or contends. Those of "
           "today's ts-record can.";
  return fmt::format(" Without samples, the log cannot tell whether that work is useful, or spins "
                     "or contends. To see, {}.",
                     is_recorded ? "run it under ts-record --sample"
                                 : "run it with TSCOPE_SAMPLE_HZ=100");
}

/// Why busy cores may not have done useful work, if there is a reason.
inline std::string doubt_of_use(const run_figures& run, bool has_findings) {
  if (!run.has_inspected_samples) return has_findings ? "" : without_samples(run);
  const slowed_work slowed(run);
  const auto share = [&](double time) {
    return percentage(std::min(run.share_of_work(time), 1.0));
  };
  if (run.share_of_work(slowed.contended) >= threshold::worth_a_finding)
    return " But in " + share(slowed.contended) +
           " of that work, its threads get in each other's way.";
  if (run.share_of_work(slowed.streaming) >= threshold::most)
    return " But " + share(slowed.streaming) +
           " of that work only streams through memory, which more cores share.";
  return "";
}

inline std::string verdict_on(const run_figures& run, bool has_findings) {
  if (!run.work) return "How well the cores were used is unknown, since the work is.";
  if (run.has_work_in_children())
    return "How well the cores were used is unknown, since the log lacks most of the work.";
  const std::string share = percentage(std::min(ratio(*run.work, run.capacity()), 1.0));
  if (keeps_busy(run, run.cores())) {
    const std::string doubt = doubt_of_use(run, has_findings);
    return fmt::format("{}The program keeps its {} busy: work fills {} of that time.{}{}",
                       has_findings || !doubt.empty() ? "" : "No findings. ", run.cores_in_words(),
                       share, crowd_on_cpus(run), doubt);
  }
  const std::string use =
      fmt::format("Work fills only {} of the time of its {}", share, run.cores_in_words());
  return has_findings ? use + "."
                      : use + ", and no single cause stands out." + where_the_rest_goes(run);
}

} // namespace tscope::eventlog
