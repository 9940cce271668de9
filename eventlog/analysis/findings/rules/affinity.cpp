// Threads that are bound to the same CPUs, and wait for them while others are free.
#include "analysis/findings/finding.hpp"
#include "text/units.hpp"

#include <rule_list.hpp>

namespace tscope::eventlog {
namespace {

void find_shared_bindings(findings& found) {
  const run_figures& run = found.run();
  if (!run.kernel) return;
  std::map<cpu_binding, thread_figures> groups;
  for (const thread_figures& each : run.kernel->threads)
    if (!each.is_helper && each.binding.cpus != 0) groups[each.binding].include(each);
  for (const auto& [bound, all] : groups) {
    if (all.count <= bound.cpus || all.cpu == 0) continue;
    const double left_by_others =
        bound.available -
        run.share_of_run(run.kernel->traced.cpu - std::min(all.cpu, run.kernel->traced.cpu));
    // Threads that share a CPU wait for it in proportion to their number.
    const double wanted = std::min(bound.cpus * ratio(all.cpu + all.runnable, all.cpu),
                                   static_cast<double>(all.count));
    const double usable = std::min(wanted, left_by_others);
    if (usable <= bound.cpus) continue;
    found.add(static_cast<double>(all.cpu) * (1.0 / bound.cpus - 1 / usable),
              {.kind = "affinity",
               .text = fmt::format("{} threads are bound to {}, of the {} that there are, and wait "
                                   "{} in all for their turn.",
                                   all.count,
                                   bound.cpus == 1 ? fmt::format("CPU {}", bound.first_cpu)
                                                   : fmt::format("the same {} CPUs", bound.cpus),
                                   bound.available, brief_time(all.runnable)),
               .remedy = "Bind them to different CPUs, or not at all. Look at taskset, OMP_PLACES, "
                         "OMP_PROC_BIND and mpirun's --bind-to."});
  }
}

} // namespace

const rule rules::affinity{generality::mechanism, find_shared_bindings};

} // namespace tscope::eventlog
