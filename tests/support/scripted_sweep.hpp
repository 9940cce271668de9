// The folder that ts-scale would write of a simple job on two CPUs, with exact times.
#pragma once

#include "tests/support/scripted_threads.hpp"
#include "tests/support/tool_checks.hpp"

namespace tscope::testing {

/// The main thread reads and loads, and then waits for its workers. Times are milliseconds.
struct scripted_job {
  unsigned serial = 80;
  std::string serial_function = "load";
  unsigned input = 0;
  unsigned parallel = 640;
  unsigned most_threads = 1000;
  /// One turn on a CPU.
  std::function<void(scripted_threads::thread&, unsigned index, unsigned threads,
                     unsigned milliseconds)>
      work = [](scripted_threads::thread& self, unsigned, unsigned, unsigned milliseconds) {
        self.run("solve", milliseconds);
      };
  unsigned slower_on_more = 1;
};

/// The workers get the CPUs in the order of `turns`, or else each in its turn.
inline std::string log_of(const scripted_job& job, unsigned cores,
                          std::vector<unsigned> turns = {}) {
  constexpr unsigned slice = 4;
  scripted_threads script;
  script.cpus = std::min(cores, 2U);
  script.as_cpus = cores;
  auto& main = script.add("main");
  if (job.input != 0) main.wait(job.input, eventlog::stop_status::read, "load.c:7");
  main.run(job.serial_function, job.serial);
  const unsigned threads = std::min(cores, job.most_threads);
  std::vector<scripted_threads::thread*> workers;
  for (unsigned each = 0; each < threads; ++each)
    workers.emplace_back(&script.add("worker"))->wait_for(main, "pool.c:3");
  if (turns.empty())
    for (unsigned turn = 0; turn < job.parallel * (threads > 1 ? job.slower_on_more : 1) / slice;
         ++turn)
      turns.push_back(turn % threads);
  std::vector<unsigned> free_at(std::min(script.cpus, threads), main.milliseconds());
  for (const unsigned each : turns) {
    unsigned& cpu = *std::ranges::min_element(free_at);
    workers[each]->stay_preempted_until(cpu);
    job.work(*workers[each], each, threads, slice);
    cpu = workers[each]->milliseconds();
  }
  std::ranges::stable_sort(workers, {}, &scripted_threads::thread::milliseconds);
  for (auto* each : workers) main.wait_for(*each, "pool.c:9");
  return script.bytes();
}

inline void write_sweep(const workbench& bench, const std::string& folder,
                        const scripted_job& job) {
  std::filesystem::create_directory(bench / folder);
  for (const unsigned cores : {1U, 2U, 4U, 16U})
    write_file(bench / fmt::format("{}/cores-{}.run-1.eventlog", folder, cores),
               log_of(job, cores));
}

} // namespace tscope::testing
