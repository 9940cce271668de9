#include "tests/bench/measure.hpp"

#include <fmt/format.h>

namespace tscope::bench {
namespace {

using testing::scratch;

void speed(const scratch& folder) {
  const side dump = timed(folder, tool("ts-dump small.eventlog > /dev/null"));
  const side ghc_format = timed(folder, tool("ts-dump --format ghc small.eventlog > /dev/null"));
  // It takes half a minute, so its figures serve both rows.
  const side ghc_events = timed(folder, "ghc-events show small.eventlog > /dev/null");
  std::vector<double> peer_seconds;
  report("ts-dump --format ghc",
         compare(
             ghc_format, [&] { return peer_seconds.emplace_back(ghc_events()); }, 3),
         "s", "ghc-events", 1.0 / 60);
  report("ts-dump",
         compare(
             dump, [&, next = std::size_t{0}]() mutable { return peer_seconds[next++]; }, 3),
         "s", "ghc-events", 1.0 / 30);
  report("ts-check", compare(timed(folder, tool("ts-check small.eventlog")), dump), "s", "ts-dump",
         1);
  report("ts-cut, the whole log to a file",
         compare(timed(folder, tool("ts-cut -o out small.eventlog"), 120U << 20U), dump), "s",
         "ts-dump", 1);
}

void memory(const scratch& folder) {
  for (const std::string command :
       {"ts-dump", "ts-dump --format chrome", "ts-check", "ts-cut -o /dev/null",
        "ts-cut --fit 20M -o out", "ts-merge -o /dev/null"}) {
    const auto peak_mb = [&](const std::string& log) {
      return static_cast<double>(
                 run_checked(folder,
                             {"sh", "-c", "exec " + tool(command) + " " + log + " > /dev/null"})
                     .peak_kib) /
             1024;
    };
    const double small = peak_mb("small.eventlog");
    const double large = peak_mb("large.eventlog");
    report_figure("Peak memory, " + command,
                  fmt::format("{:.1f} MB, and {:.1f} MB on the large log", small, large),
                  "at most 64 MB", std::max(small, large) <= 64);
  }
}

void overview_in_threadscope(const std::string& what, const strings& command) {
  const scratch folder;
  run_checked(folder, command, {"TSCOPE_MAX_SIZE=0", "TSCOPE_OUTPUT=log"});
  const double cutting =
      run_checked(folder, {tool("ts-cut"), "--fit", "20M", "-o", "overview.eventlog", "log"})
          .seconds;
  const double opening =
      run_checked(folder, {testing::source("tests/support/open-in-viewer"), "overview.eventlog"})
          .seconds;
  report_figure("--fit 20M in ThreadScope, " + what,
                fmt::format("{} MB to {} KB in {:.1f} s, opens in {:.1f} s",
                            std::filesystem::file_size(folder / "log") / 1'000'000,
                            std::filesystem::file_size(folder / "overview.eventlog") / 1000,
                            cutting, opening),
                "at most 15 s", opening <= 15);
}

} // namespace

void bench_tools() {
  if (!testing::is_on_path("ghc") || !testing::is_on_path("ghc-events")) {
    report_skipped("The tools", "GHC or ghc-events is not installed");
    return;
  }
  const scratch folder;
  run_checked(folder, {"ghc", "-O2", "-threaded", "-eventlog", "-rtsopts", "-outputdir", ".", "-o",
                       "fib", testing::source("tests/programs/parallel_fib.hs")});
  for (const auto& [name, size] : {std::pair{"small", "34"}, {"large", "39"}}) {
    run_checked(folder, {"./fib", size, "+RTS", "-N2", "-lf", fmt::format("-ol{}.eventlog", name)});
    fmt::print("The {} GHC log has {} MB.\n", name,
               std::filesystem::file_size(folder / fmt::format("{}.eventlog", name)) / 1'000'000);
    if (name == std::string("small")) speed(folder);
  }
  memory(folder);
  overview_in_threadscope("sparks", {workload("fork-join-on"), "fib", "2", "34"});
  overview_in_threadscope("short runs", {workload("events-tscope"), "run-stop", "2", "30000000"});
}

} // namespace tscope::bench
