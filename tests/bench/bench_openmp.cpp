// OpenMP under ts-record, against the same binary untraced on its own runtime.
#include "tests/bench/measure.hpp"

namespace tscope::bench {
namespace {

void compare_openmp(const std::string& work, const strings& command, double limit) {
  strings traced{tool("ts-record"), "-o", "run.eventlog", "--"};
  traced.insert(traced.end(), command.begin(), command.end());
  report(work, compare(printed_by(traced), printed_by(command), 21), "s", "untraced", limit);
}

} // namespace

void bench_openmp() {
  const testing::scratch folder;
  for (const auto& [compiler, runtime] :
       {std::pair<std::string, std::string>{"g++", "libgomp"}, {"clang++", "libomp"}}) {
    const std::string program = folder / runtime;
    if (!testing::is_on_path(compiler)) {
      report_skipped("OpenMP on " + runtime, compiler + " is not installed");
      continue;
    }
    run_checked(folder, {compiler, "-std=c++17", "-O2", "-fopenmp", "-o", program,
                         testing::source("tests/bench/openmp_work.cpp")});
    compare_openmp("Tasks of 10 us on " + runtime, {program, "tasks"}, 1.03);
    compare_openmp("Regions of 10 us on " + runtime, {program, "regions"}, 1.05);
    compare_openmp("Chunks of 100 ns on " + runtime, {program, "chunks"}, 1.1);
    if (runtime == "libgomp")
      compare_openmp("A contended critical section on libgomp", {program, "critical"}, 1.15);
  }
}

} // namespace tscope::bench
