#include "tests/support/simulated_run.hpp"
#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

/// What drive_report.js sees in the report of "log". Anything on the console fails.
std::map<std::string, std::string> seen_in_report(const workbench& bench,
                                                  const std::string& options = "") {
  const std::string page = bench.out(fmt::format(
      "ts-report {} -o page.html log && (echo '<script>'; cat {}; echo '</script>') >> page.html "
      "&& {} page.html",
      options, source("tests/tools/drive_report.js"), source("tests/support/open-in-browser")));
  std::map<std::string, std::string> seen;
  REQUIRE(contains(page, "<pre id=\"seen\">"));
  for (const std::string& line : lines_of(page.substr(page.find("<pre id=\"seen\">"))))
    if (const std::size_t colon = line.find(": "); colon != std::string::npos)
      seen[line.substr(0, colon)] = line.substr(colon + 2);
  CHECK(seen["requests"] == "0");
  CHECK(seen["images"] == "0");
  CHECK(seen["colours"] == "true");
  return seen;
}

/// The page's command cuts a valid log, and its budget is ts-stat's for the same window.
void check_selection(const workbench& bench, std::map<std::string, std::string>& seen) {
  const std::string cut =
      seen["command"].substr(0, seen["command"].find(" &amp;&amp; threadscope part.eventlog"));
  bench.out(cut + " && ts-check part.eventlog");
  const std::string window = cut.substr(6, cut.find(" --start-at-zero") - 6);
  CHECK(seen["budget"] + "\n" ==
        bench.out("ts-stat --engines" + window +
                  " log | awk '$1 == \"all\" { print $2, $3, $4, $5, $6, $7 }'"));
}

} // namespace

TEST_SUITE_BEGIN("ts-report");

TEST_CASE(
    "in a browser: hover, zoom, pan, selection, findings and sorting work, and text stays text") {
  constexpr std::uint64_t millisecond = 1'000'000;
  const std::string hostile = "</script><img src=x><!--\xff";
  const auto busy = [](std::uint64_t time) {
    return [time](strand& self) { self.work(time * millisecond); };
  };
  const workbench bench(simulated_run([&](strand& self) {
                          self.put<"context_label">(1, std::string("<img src=x>"));
                          self.put<"marker">(std::string("</script><img src=x>"));
                          self.scope(hostile, busy(40));
                          self.par("two.c:5",
                                   [&](strand& first) {
                                     first.scope("short", busy(1));
                                     first.work(59 * millisecond);
                                   },
                                   {{simulated_run::start::stolen, busy(50)}});
                        }).bytes());
  auto seen = seen_in_report(bench);
  const std::string shown = "&lt;/script&gt;&lt;img src=x&gt;&lt;!--\xef\xbf\xbd";
  CHECK(contains(seen["resolution"], "full resolution"));
  CHECK(seen["whole"] == "0 ms to 100 ms (100 ms)");
  CHECK(seen["hover"] == "engine 0: working | context 1, &lt;img src=x&gt; | scope " + shown +
                             " | 0.0 ms to 40.0 ms (40 ms)");
  CHECK(seen["zoomed"] == "25.0 ms to 75.0 ms (50 ms)");
  CHECK(seen["panned"] == "35.0 ms to 85.0 ms (50 ms)");
  CHECK(seen["dragged"] == "10.0 ms to 60.0 ms (50 ms)");
  CHECK(seen["wheeled"] == "0.0 ms to 50.0 ms (50 ms)");
  CHECK(seen["finding"] == "Time budget of 40.0 ms to 100.0 ms (60 ms)");
  CHECK(seen["first sort"] == shown);
  CHECK(seen["second sort"] == "short");
  CHECK(seen["charts"] == "2");
  check_selection(bench, seen);
}

TEST_CASE("a large log is summarised, says so, and still gives exact budgets") {
  const workbench bench(simulated_run([](strand& self) {
                          for (std::uint64_t round = 0; round < 120'000; ++round) {
                            self.work(round % 1000 + 1);
                            self.block(300, tscope::eventlog::stop_detail::lock);
                          }
                        }).bytes());
  auto seen = seen_in_report(bench);
  CHECK(contains(seen["resolution"], "summarised to a resolution of 5 µs"));
  check_selection(bench, seen);
  CHECK(std::filesystem::file_size(bench / "page.html") < 2'000'000);
}

TEST_CASE("samples make a flame graph, and the page has ts-stat's very numbers") {
  const workbench bench;
  bench.out("TSCOPE_SAMPLE_HZ=200 TSCOPE_OUTPUT=log scenarios burn_on_a_context");
  CHECK(contains(seen_in_report(bench)["frames"], "profiled::phases;profiled::"));
  CHECK(
      bench.out(
          R"(sed -n 's/^<script type="application.json" id="data">\(.*\)<.script>$/\1/p' page.html | jq .summary)") ==
      bench.out("ts-stat --json log | jq ."));
}

TEST_CASE("a log with no engine still makes a page") {
  const workbench bench(log_builder().add_text(0, 19, "alone").bytes());
  CHECK(contains(bench.out("ts-report -o page.html log && " +
                           source("tests/support/open-in-browser") + " page.html"),
                 "data-ready-ms="));
}

TEST_CASE("GHC's and Mercury's logs" * doctest::skip(!std::filesystem::exists(real_logs()))) {
  for (const auto& [name, charts] : {std::pair{"threadscope/SumEulerPar1_sparks_detailed", "1"},
                                     {"ghc-events/mandelbrot-mmc-2011-06-14", "2"}}) {
    const workbench bench(read_file(real_logs() / (std::string(name) + ".eventlog")));
    auto seen = seen_in_report(bench);
    CHECK(seen["charts"] == std::string(charts));
    check_selection(bench, seen);
  }
}

TEST_SUITE_END();
