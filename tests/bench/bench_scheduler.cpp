#include "tests/bench/measure.hpp"

#include <fmt/format.h>

namespace tscope::bench {
namespace {

side fork_join(const std::string& build, const std::string& kind, int engines, long size,
               strings variables = {}) {
  variables.emplace_back("TSCOPE_MAX_SIZE=0");
  return printed_by(
      {workload("fork-join-" + build), kind, std::to_string(engines), std::to_string(size)},
      variables);
}

long steps_in_ten_microseconds() {
  constexpr long trial = 100'000'000;
  return static_cast<long>(10'000 * trial / fork_join("off", "calibrate", 1, trial)());
}

void size_of_folded_log() {
  const testing::scratch folder;
  run_checked(folder, {workload("fork-join-on"), "fib", std::to_string(allowed_cpu_count()), "34"},
              {"TSCOPE_GRAIN=100us", "TSCOPE_OUTPUT=log"});
  const double size = static_cast<double>(std::filesystem::file_size(folder / "log")) / 1e6;
  report_figure("The log of fib(34), folded at 100 us", fmt::format("{:.1f} MB", size),
                "at most 10 MB", size <= 10);
}

void instructions_of_a_fork() {
  // fib(n) makes fib(n + 1) - 1 forks.
  report_instructions("Instructions, a fork with the flag off",
                      {workload("fork-join-off"), "fib", "1"}, 22, 26, 196'418 - 28'657, 60);
}

void beside_peers(const std::string& kind, long size) {
  const side floor = fork_join("plain", kind, 1, size);
  const comparison alone = compare(fork_join("off", kind, 1, size), floor);
  report_figure(fmt::format("A fork of the {}, flag off, 1 engine", kind),
                fmt::format("{:.1f} ns, plain recursion {:.1f}: {:.1f} x", alone.ours, alone.peer,
                            alone.ratio),
                "none", true);
  if (!has_workload("fork-join-tbb")) return;
  for (const int engines : {1, allowed_cpu_count()})
    report(fmt::format("A fork of the {}, flag off, on {}", kind, engines),
           compare(fork_join("off", kind, engines, size), fork_join("tbb", kind, engines, size)),
           "ns", "oneTBB", kind == "fib" ? 1.0 / 18 : 1);
}

} // namespace

void bench_scheduler() {
  instructions_of_a_fork();
  beside_peers("fib", 34);
  beside_peers("tree", 5'000'000);
  beside_peers("loop", 5'000'000);
  size_of_folded_log();
  const long steps = steps_in_ten_microseconds();
  for (const int engines : {1, allowed_cpu_count()}) {
    const auto fib = [&](const std::string& build, const strings& variables = {}) {
      return fork_join(build, "fib", engines, 34, variables);
    };
    const auto named = [&](const std::string& work) {
      return fmt::format("{}, {} engine{}", work, engines, engines == 1 ? "" : "s");
    };
    if (has_workload("fork-join-tbb")) {
      const side fully_traced = [&] {
        warm_page_cache(std::size_t{1100} << 20U);
        return fib("on")();
      };
      report(named("Fork-join, fully traced"), compare(fully_traced, fib("tbb")), "ns", "oneTBB",
             1);
      report(named("Fork-join, traced and folded"),
             compare(fib("on", {"TSCOPE_GRAIN=100us"}), fib("tbb")), "ns", "oneTBB", 1 / 2.2);
    } else {
      report_skipped(named("Fork-join against oneTBB"), "oneTBB is not installed");
    }
    report(named("Fork-join, TSCOPE_EVENTS=sched"),
           compare(fib("on", {"TSCOPE_EVENTS=sched"}), fib("off"), 15), "ns", "flag off", 1.3);
    report(named("Tasks of 10 us, fully traced"),
           compare(fork_join("on", "tasks", engines, steps),
                   fork_join("off", "tasks", engines, steps), 41),
           "ns", "flag off", 1.02);
  }
}

} // namespace tscope::bench
