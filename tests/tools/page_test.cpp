// The page of ts-report and ts-view, in Chromium. tests/browser/checks.py does the driving.
#include "tests/support/scripted_sweep.hpp"
#include "tests/support/simulated_run.hpp"
#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

constexpr std::uint64_t page_millisecond = 1'000'000;

void check_in_browser(const workbench& bench, const std::string& checks,
                      const std::string& forms = "report,view") {
  if (skips_without("chromium") || skips_without("chromedriver") ||
      skips(bench.sh("/usr/bin/python3 -c 'import selenium'").status != 0,
            "Selenium is not installed"))
    return;
  bench.out(in_python("checks.py " + checks + " " + forms));
}

/// A hundred samples, evenly spread. `main` calls `phases`, which has two callees, and `finish`.
std::string run_with_samples() {
  return simulated_run([](strand& self) {
           self.put<"time_profile_begin">(page_millisecond);
           std::uint32_t id = 0;
           for (const std::string name : {"main", "profiled::phases", "early", "late", "finish"})
             self.put<"cost_centre">(++id, name, std::string("program"), std::string("/a.c:1"), 0);
           for (unsigned count = 0; count < 100; ++count) {
             const std::string stack =
                 count < 60 ? be(4, count < 40 ? 3 : 4) + be(4, 2) + be(4, 1) : be(4, 5) + be(4, 1);
             self.work(page_millisecond / 2);
             self.put<"time_sample">(0, 0, be(1, stack.size() / 4) + stack);
             self.work(page_millisecond / 2);
           }
         })
      .bytes();
}

std::string run_with_hostile_texts() {
  const auto busy = [](std::uint64_t time) {
    return [time](strand& self) { self.work(time * page_millisecond); };
  };
  return simulated_run([&](strand& self) {
           self.put<"context_label">(1, std::string("<img src=x>"));
           self.put<"marker">(std::string("</script><img src=x>"));
           self.scope("</script><img src=x><!--\xff", busy(40));
           self.par("two.c:5",
                    [&](strand& first) {
                      first.scope("short", busy(1));
                      first.work(59 * page_millisecond);
                    },
                    {{simulated_run::start::stolen, busy(50)}});
           self.put<"marker">(std::string("log ends: SIGABRT"));
         })
      .bytes();
}

} // namespace

TEST_SUITE_BEGIN("page");

TEST_CASE("mouse and keys zoom, select, search and give details, and text stays text") {
  check_in_browser(workbench(run_with_hostile_texts()), "mouse,keys");
}

TEST_CASE("markers and scopes can be reached and sent, and the page recovers from a lost answer") {
  const workbench bench(run_with_hostile_texts());
  check_in_browser(bench, "finding_the_way");
  check_in_browser(bench, "recovery", "view");
}

TEST_CASE(
    "a convoy's figures lead to their examples and their source, and two runs to their changes") {
  const workbench bench;
  bench.out("mkdir tree; cp " + source("tests/programs/convoy.cpp") +
            " tree; touch -d 2000-01-01 tree/*\n"
            "export TSCOPE_SAMPLE_HZ=500; ts-record --sample -o log convoy; ts-record --sample -o "
            "fixed convoy fixed");
  check_in_browser(bench, "to_the_source,two_runs,selections");
}

TEST_CASE("a search finds scopes, threads, reasons and futures") {
  const workbench bench;
  bench.out("TSCOPE_ENGINES=2 TSCOPE_OUTPUT=log pipeline");
  check_in_browser(bench, "searches");
}

TEST_CASE("many threads are grouped, and a wait leads to the thread that ended it") {
  const workbench bench;
  bench.out("made-up-log 80 10 >log");
  check_in_browser(bench, "threads");
}

TEST_CASE("a large log is summarised, says so, and still gives exact budgets") {
  check_in_browser(workbench(simulated_run([](strand& self) {
                               for (std::uint64_t round = 0; round < 120'000; ++round) {
                                 self.work(round % 1000 + 1);
                                 self.block(300, tscope::eventlog::stop_detail::lock);
                               }
                             }).bytes()),
                   "slices");
}

TEST_CASE("samples make a flame graph") {
  check_in_browser(workbench(run_with_samples()), "flame");
}

TEST_CASE("the page has ts-stat's very numbers") {
  const workbench bench;
  bench.out("TSCOPE_SAMPLE_HZ=200 TSCOPE_OUTPUT=log scenarios burn_on_a_context; ts-report -o "
            "page.html log");
  CHECK(
      bench.out(
          R"(sed -n 's/^<script type="application.json" id="data">\(.*\)<.script>$/\1/p' page.html | jq .summary)") ==
      bench.out("ts-stat --json log | jq ."));
}

TEST_CASE("the longest pause can be found, and a counter has no value before its first reading") {
  const auto at = [](std::uint64_t time) { return time * page_millisecond; };
  log_builder log;
  log.on(0).add(1, 0, be(4, 1)).add(1, 1, be(4, 1));
  log.add(at(10), 2, stop(1, 1)).add(at(10), 9).add(at(10), 50, be(4, 0) + be(8, 3U << 20U));
  log.add(at(12), 10).add(at(12), 1, be(4, 1)).add(at(22), 2, stop(1, 1)).add(at(22), 9);
  // Created, dud, overflowed, converted, collected, fizzled and remaining.
  log.add(at(27), 34,
          be(8, 5) + be(8, 20) + be(8, 100) + be(8, 3) + be(8, 0) + be(8, 2) + be(8, 0));
  log.add(at(27), 10).add(at(27), 1, be(4, 1)).add(at(30), 2, stop(1, 5));
  check_in_browser(workbench(log.bytes()), "collections");
}

TEST_CASE("a part never passes for the whole, and the command works for any file's name") {
  const workbench bench(run_with_hostile_texts());
  write_file(bench / "no engine", log_builder().add_text(0, 19, "alone").bytes());
  bench.out("head -c -100 log >cut; ts-cut --from 10ms -o ./-a.eventlog log\n"
            "TSCOPE_GRAIN=100us TSCOPE_OUTPUT=folded scenarios fib 15\n"
            "ts-record --ring 64K -o ring process-tree spin 20");
  check_in_browser(bench, "parts");
}

TEST_CASE("the page follows a log that grows") {
  check_in_browser(workbench(), "live", "view");
}

TEST_CASE("a sweep is a curve, whose points lead to their runs") {
  const workbench bench;
  write_sweep(bench, "sweep", {});
  check_in_browser(bench, "sweep", "view,report");
}

TEST_CASE("GHC's and Mercury's logs") {
  if (skips_without_real_logs()) return;
  const workbench bench(
      read_file(real_logs() / "threadscope/SumEulerPar1_sparks_detailed.eventlog"), "ghc");
  write_file(bench / "mercury",
             read_file(real_logs() / "ghc-events/mandelbrot-mmc-2011-06-14.eventlog"));
  check_in_browser(bench, "other_runtimes");
}

TEST_SUITE_END();
