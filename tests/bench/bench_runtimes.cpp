// What oneTBB's tasks and Python's stacks cost.
#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace tscope::bench {
namespace {

void bench_tbb() {
  const testing::scratch folder;
  const std::string program = folder / "tasks";
  run_checked(folder, {"g++", "-std=c++20", "-O2", "-o", program,
                       testing::source("tests/programs/tbb_tasks.cpp"), "-ltbb"});
  const auto cost_of = [&](const std::string& shape, const std::string& grain) {
    return compare(printed_by({"env", "TSCOPE_GRAIN=" + grain, tool("ts-record"), "-o", "log",
                               program, shape}),
                   printed_by({program, shape}));
  };
  const comparison tasks = cost_of("short-tasks", "off");
  report_figure("oneTBB's tasks of 10 us", fmt::format("{:.2f} x", tasks.ratio), "1.03 x",
                tasks.ratio <= 1.03);
  for (const std::string grain : {"off", "1ms"}) {
    const comparison forks = cost_of("bare-forks", grain);
    report_figure("oneTBB's bare fork, grain " + grain,
                  fmt::format("{:.0f} ns, untraced {:.0f}", forks.ours, forks.peer), "60 ns more",
                  forks.ours - forks.peer <= 60);
  }
}

/// Against the same recording without samples. The script times itself.
void bench_python() {
  const std::string python = testing::built("../python/bin/python3");
  if (!std::filesystem::exists(python)) {
    report_skipped("Python's stacks", "there is no build/python");
    return;
  }
  const std::string script = "import runpy, sys, time; start = time.time(); sys.argv.pop(0); "
                             "runpy.run_path(sys.argv[0]); print(time.time() - start)";
  const auto with = [&](const std::string& option) {
    return printed_by({tool("ts-record"), option, "-o", "log", python, "-c", script,
                       testing::source("tests/programs/languages/orders.py"), "1500"});
  };
  const double ratio = compare(with("--sample"), with("--no-sample"), 15).ratio;
  report_figure("Python's stacks", fmt::format("{:.3f} x", ratio), "1.02 x", ratio <= 1.02);
}

} // namespace

void bench_runtimes() {
  bench_tbb();
  bench_python();
}

} // namespace tscope::bench
