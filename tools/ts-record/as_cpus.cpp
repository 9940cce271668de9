#include "ts-record/as_cpus.hpp"

#include "common/own_cpus.hpp"
#include "support/environment.hpp"
#include "topology/topology.hpp"

#include <cstdlib>
#include <ranges>
#include <stdexcept>
#include <string>

namespace tscope::tools {
namespace {

void confine_to(unsigned cpus) {
  const cpu_mask allowed = cpu_mask::of_this_thread();
  if (cpus >= allowed.count()) return;
  unsigned lowest = 0;
  while (!allowed.has(lowest)) ++lowest;
  cpu_mask chosen;
  for (const unsigned cpu :
       topology::of_this_machine().filling_order(allowed, lowest) | std::views::take(cpus))
    chosen.add(cpu);
  if (chosen.count() != cpus || !chosen.apply_to_this_thread())
    throw std::runtime_error("cannot keep the program on " + std::to_string(cpus) +
                             " of this machine's CPUs");
}

/// What the user has set stays, since it would hold on the other machine too.
void set_default(const char* name, const std::string& value) {
  setenv(name, value.c_str(), 0);
}

} // namespace

void act_as_on(unsigned cpus) {
  const std::string count = std::to_string(cpus);
  setenv(as_cpus_variable, count.c_str(), 1);
  const bool are_real = cpus <= usable_cpus();
  confine_to(cpus);
  if (are_real) return;

  // These ask the kernel directly, or heed a quota.
  for (const char* name : {"GOMAXPROCS", "OMP_NUM_THREADS", "PYTHON_CPU_COUNT", "RAYON_NUM_THREADS",
                           "TOKIO_WORKER_THREADS", "TSCOPE_ENGINES"})
    set_default(name, count);
  set_default("MALLOC_ARENA_MAX", std::to_string(8 * cpus));
  // Java prints this variable as it starts, so it gets it only where nothing else would do.
  if (kernel::cpu_quota::find()) {
    const std::string options =
        "-XX:ActiveProcessorCount=" + count + " " + std::string(variable("JAVA_TOOL_OPTIONS"));
    setenv("JAVA_TOOL_OPTIONS", options.c_str(), 1);
  }
  // A thread that spins would keep the one that it waits for off the CPU.
  for (const auto& [name, value] : {std::pair{"OMP_WAIT_POLICY", "passive"},
                                    {"GOMP_SPINCOUNT", "0"},
                                    {"KMP_BLOCKTIME", "0"},
                                    {"KMP_AFFINITY", "disabled"},
                                    {"OPENBLAS_THREAD_TIMEOUT", "4"}})
    setenv(name, value, 1);
}

} // namespace tscope::tools
