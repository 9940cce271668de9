#include "tests/bench/measure.hpp"

#include <fmt/format.h>

namespace tscope::bench {
namespace {

void report_on(const std::string& what, const strings& command) {
  const testing::scratch folder;
  run_checked(folder, command, {"TSCOPE_MAX_SIZE=0", "TSCOPE_OUTPUT=log"});
  const std::string work = fmt::format(
      "ts-report, {} MB of {}", std::filesystem::file_size(folder / "log") / 1'000'000, what);
  report(work,
         compare(timed(folder, tool("ts-report -o out log")),
                 timed(folder, tool("ts-dump log > /dev/null")), 3),
         "s", "ts-dump", 1);

  const double memory =
      static_cast<double>(
          run_checked(folder, {tool("ts-report"), "-o", "page.html", "log"}).peak_kib) /
      1024;
  const double size = static_cast<double>(std::filesystem::file_size(folder / "page.html")) / 1e6;
  report_figure(work, fmt::format("{:.0f} MB of memory, a page of {:.2f} MB", memory, size),
                "256 MB, 10 MB", memory <= 256 && size <= 10);
  const int ready =
      std::stoi(run_checked(folder, {"/usr/bin/python3", "-B",
                                     testing::source("tests/browser/ready.py"), "page.html"})
                    .out);
  report_figure(work, fmt::format("ready in the browser in {} ms", ready), "at most 2 s",
                ready <= 2000);
}

} // namespace

void bench_report() {
  report_on("sparks", {workload("fork-join-on"), "fib", "2", "34"});
  report_on("short runs", {workload("events-tscope"), "run-stop", "2", "30000000"});
}

} // namespace tscope::bench
