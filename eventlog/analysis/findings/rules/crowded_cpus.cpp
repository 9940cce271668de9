// Threads that could run, and wait for a CPU.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

/// How much sooner the run would end if it had had that CPU time too.
double gain_from_cpu_time(const run_figures& run, double lost) {
  return std::min(lost, static_cast<double>(run.elapsed()) *
                            ratio(lost, static_cast<double>(run.kernel->process) + lost));
}

/// It counts only if it costs, since many threads on few CPUs are how to record for a forecast.
void find_too_many_threads(findings& found) {
  const run_figures& run = found.run();
  const cpu_figures& kernel = *run.kernel;
  if (!kernel.is_crowded() || run.was_told_of_more()) return;
  const double switching =
      threshold::cost_of_a_switch * static_cast<double>(kernel.traced.preemptions);
  samples_by_function samples;
  for (const named_thread& each : run.threads) add_samples(samples, each.samples);
  const bool spins = ratio(kernel.traced.spinning, kernel.traced.cpu) > threshold::worth_naming;
  found.add(
      (switching + static_cast<double>(kernel.traced.spinning)) / found.engines(),
      {.kind = "oversubscribed",
       .example = kernel.most_crowded,
       .text = fmt::format(
           "More threads are busy than there are cores: about {:.0f} share {}, and wait {} in all "
           "for their turn.{}{}",
           kernel.threads_when_crowded, run.cores_in_words(), brief_time(kernel.traced.runnable),
           spins ? " Others spin for " + brief_time(kernel.traced.spinning) + " meanwhile." : "",
           named_functions(" They run", samples)),
       .remedy = "Use as many busy threads as CPUs, or give the program more CPUs."});
}

/// What the run has lost, of that much of its CPUs' time that others have had.
double lost_to_others(const run_figures& run, std::uint64_t taken, std::uint64_t wanted) {
  if (taken < threshold::more_than_rounding) return 0;
  const double unused = run.capacity() - static_cast<double>(run.kernel->process);
  const double lost = std::min(static_cast<double>(std::min(taken, wanted)), unused);
  return gain_from_cpu_time(run, std::max(lost, 0.0));
}

void find_other_programs(findings& found) {
  const run_figures& run = found.run();
  const cpu_figures& kernel = *run.kernel;
  const std::uint64_t taken = kernel.other_programs.value_or(0);
  found.add(lost_to_others(run, taken, kernel.traced.runnable),
            {.kind = "other_programs",
             .text = fmt::format("Other programs take {} of the CPUs' time, while its threads wait "
                                 "{} in all for a CPU.",
                                 percentage(ratio(taken, kernel.count * run.elapsed())),
                                 brief_time(kernel.traced.runnable)),
             .remedy = "Run it on a quiet machine, or on CPUs of its own."});
}

/// The kernel counts that only while a CPU has something to run.
void find_stolen_time(findings& found) {
  const run_figures& run = found.run();
  const cpu_figures& kernel = *run.kernel;
  found.add(lost_to_others(run, kernel.stolen, kernel.stolen),
            {.kind = "stolen",
             .text = fmt::format("The hypervisor gives {} of the CPUs' time to other machines.",
                                 percentage(ratio(kernel.stolen, kernel.count * run.elapsed()))),
             .remedy = "Run it on a machine with cores of its own."});
}

void find_throttling(findings& found) {
  const run_figures& run = found.run();
  const cpu_figures& kernel = *run.kernel;
  // The cgroup may hold other programs, which are throttled while this one has nothing to do.
  const double lost = std::min(
      {static_cast<double>(std::min(kernel.throttled, kernel.traced.runnable)),
       static_cast<double>(kernel.count * run.elapsed()) - static_cast<double>(kernel.process)});
  found.add(gain_from_cpu_time(run, std::max(lost, 0.0)),
            {.kind = "throttled",
             .text = fmt::format("A quota of {} throttles the program: its threads are kept off "
                                 "the machine's CPUs for {} in all.",
                                 run.cores_in_words(), brief_time(lost)),
             .remedy = "Raise the cgroup's CPU limit, such as Docker's --cpus, or do less work."});
}

void find_crowded_cpus(findings& found) {
  if (!found.run().kernel || !found.run().work) return;
  find_throttling(found);
  find_stolen_time(found);
  // Bound threads wait for each other.
  if (found.has("affinity")) return;
  find_other_programs(found);
  find_too_many_threads(found);
}

} // namespace

const rule rules::crowded_cpus{generality::pattern, find_crowded_cpus};

} // namespace tscope::eventlog
