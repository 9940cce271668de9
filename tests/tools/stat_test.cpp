#include "tests/support/random_program.hpp"
#include "tests/support/tool_checks.hpp"

#include <cmath>
#include <sstream>

using namespace tscope::testing;
using tscope::eventlog::stop_detail;

namespace {

using enum simulated_run::start;

constexpr std::uint64_t ms = 1'000'000;

simulated_run::body works(std::uint64_t time) {
  return [time](strand& self) { self.work(time); };
}

std::string findings_for(const simulated_run::body& program) {
  return workbench(simulated_run(program).bytes()).figures(".findings[] | .kind, .site");
}

void split(strand& self, unsigned pieces, std::uint64_t each, simulated_run::start how = stolen) {
  if (pieces == 1) {
    self.work(each);
    return;
  }
  const auto half = [=](strand& on) { split(on, pieces / 2, each, taken_back); };
  self.par("loop.c:20", half, {{how, half}});
}

} // namespace

TEST_SUITE_BEGIN("ts-stat");

TEST_CASE("on random graphs, work, span and what-if are those of the longest path") {
  for (unsigned seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    const simulated_run run = random_program::run_with(seed);
    const workbench bench(run.bytes());
    const std::string faster = std::array{"fork.c:1", "scope 0", "serial"}[seed % 3];
    std::istringstream got(bench.figures(".work_ns, .span_ns, ([.critical_path[].time_ns] | add), "
                                         "(.budget | add) / (.engines | length), "
                                         ".what_if.work_ns, .what_if.span_ns",
                                         "--what-if '" + faster + "=4' log"));
    for (const double expected :
         {run.work(), run.span(), run.span(), static_cast<double>(run.elapsed()),
          run.work(faster, 4), run.span(faster, 4)}) {
      double value = -1;
      got >> value;
      CHECK(value == std::round(expected));
    }
  }
}

TEST_CASE("the measures of a site, a future and a scope") {
  const workbench bench(simulated_run([](strand& self) {
                          self.work(1000);
                          self.scope("outer", [](strand& in) {
                            in.par("a.c:1",
                                   [](strand& first) {
                                     first.work(3000);
                                     first.set(1);
                                     first.par("a.c:1", works(1000), {{taken_back, works(500)}});
                                   },
                                   {{stolen, [](strand& second) {
                                       second.work(999);
                                       second.get(1);
                                       second.work(7000);
                                     }}});
                          });
                        }).bytes());
  CHECK(bench.figures(".elapsed_ns, .work_ns, .span_ns, .span_is") == "11002 13499 11000 exact");
  CHECK(bench.figures(".speedup[0] | .cores, .least, .most") == "2 0.760528466 1.22718182");
  // The inner conjunction has the same site, and counts once.
  CHECK(bench.figures(".sites[0] | .site, .file, .line, .count, .work_ns, .span_ns, "
                      ".stolen_share, .peak_running, .peak_runnable") ==
        "a.c:1 /source/a.c 1 2 12499 10000 0.5 2 1");
  CHECK(bench.figures(".sites[0].duration | .least_ns, .mean_ns, .most_ns, .deviation_ns") ==
        "1500 5751 10002 4251");
  CHECK(bench.figures(".sites[0].conjuncts | .as_spark_ns, .blocked_ns, .until_join_ns, "
                      ".size.most_ns, .histogram[].below_ns") ==
        "1001 2001 6003 7999 512 1024 8192");
  CHECK(bench.figures(".futures[0] | .reads, .suspended_share, .mean_read_minus_set_ns, "
                      ".blocked_ns, .mean_set_to_conjunct_end_ns") == "1 1 -2000 2001 1500");
  CHECK(bench.figures(
            ".scopes[0] | .count, .total_ns, .own_ns, .running_ns, .blocked_ns, .median_ns") ==
        "1 10002 12499 4500 5502 10002");
  CHECK(bench.figures(".engines_in_use.time_ns_by_count[]") == "1 8503 2498");
  CHECK(bench.figures(".elapsed_ns, .work_ns, .span_ns, .sparks.created",
                      "--from 3us --to 6us log") == "3000 4499 2999 1");
  CHECK(contains(bench.out("ts-stat --sites --futures --scopes --engines log"),
                 "future.c:1      1      1     100.0%            -2 us"));
  CHECK(bench.lines("ts-stat log").size() <= 30);
  CHECK(
      contains(bench.out("ts-cut --to 5501ns -o part log; ts-stat --compare part log | tr -s ' '"),
               "Elapsed 11 us 5.5 us -50.0%"));
  CHECK(contains(bench.out("ts-stat --what-if a.c:1=2 --what-if future.c:1=2 log"),
                 "a.c:1 (12.5 us of work) ran 2 times faster, and future.c:1 (0 ns of work)"));
  for (const std::string wrong : {"nowhere=2", "a.c:1", "a.c:1=0", "a.c:1=fast", "=2"})
    CHECK(bench.sh("ts-stat --what-if " + wrong + " log").status == 2);
}

TEST_CASE("each fault gets its finding, and a healthy run none") {
  CHECK(findings_for([](strand& self) {
          self.work(ms);
          split(self, 64, ms);
        }) == "");
  CHECK(findings_for([](strand& self) {
          self.work(30 * ms);
          split(self, 64, ms);
        }) == "serial loop.c:20");
  CHECK(findings_for([](strand& self) {
          self.scope("load", works(30 * ms));
          split(self, 64, ms, taken_back);
        }) == "serial load");
  CHECK(findings_for([](strand& self) {
          self.par("two.c:5", works(9 * ms), {{stolen, works(ms)}});
        }) == "uneven two.c:5");
  CHECK(findings_for([](strand& self) { split(self, 2, 9 * ms); }) == "few_tasks loop.c:20");
  CHECK(findings_for([](strand& self) { split(self, 4096, 100); }) == "small_tasks loop.c:20");
  CHECK(findings_for([](strand& self) {
          split(self, 4096, 100);
          self.block(ms / 4, stop_detail::tracer);
        }) == "small_tasks loop.c:20 tracer null");
  CHECK(findings_for([](strand& self) {
          const auto link = [](std::uint64_t number) {
            return [number](strand& on) {
              if (number != 1) on.get(number - 1);
              on.work(ms);
              on.set(number);
            };
          };
          self.par("chain.c:9", link(1),
                   {{stolen, link(2)}, {taken_back, link(3)}, {taken_back, link(4)}});
        }) == "future_chain future.c:1");
  CHECK(findings_for([](strand& self) {
          const auto contend = [](strand& on) {
            on.block(30 * ms, stop_detail::lock, "lock.c:3");
            split(on, 32, ms, taken_back);
          };
          self.par("loop.c:20", contend, {{stolen, contend}});
        }) == "lock lock.c:3");
  CHECK(findings_for([](strand& self) {
          split(self, 64, ms);
          self.block(40 * ms, stop_detail::tracer);
        }) == "tracer null");
  CHECK(workbench(log_builder()
                      .on(0)
                      .add(0, 0, be(4, 1))
                      .add(0, 1, be(4, 1))
                      .add(60, 2, stop(1))
                      .add(60, 9)
                      .add(100, 10)
                      .bytes())
            .figures(".findings[].kind, .gc.count, .gc.share, .gc.speedup_limit, .span_ns") ==
        "gc 1 0.4 2.5 null");
}

TEST_CASE("a team's loops may divide further, and what one member does alone may not") {
  using rounds = std::vector<std::vector<std::uint64_t>>;
  using shares = std::map<std::pair<std::size_t, std::size_t>, simulated_run::work_share>;
  const auto of_team = [](const rounds& work, const shares& said = {}) {
    return workbench(
               simulated_run([&](strand& self) { self.team("team.c:3", work, said); }).bytes())
        .figures(".span_is, (.parallelism, .speedup[5].most | . * 10 | round / 10), "
                 "(.findings[] | .kind, .site, (.at_stake_ns / 1e6 | round))");
  };
  using enum tscope::eventlog::work_share_kind;
  CHECK(of_team({{8 * ms}}) == "upper_bound 1 64");
  CHECK(of_team({{4 * ms, 4 * ms}}) == "upper_bound 2 64");
  CHECK(of_team({{6 * ms, 2 * ms}}) == "upper_bound 1.3 64 uneven team.c:3 2");
  CHECK(of_team({{0, 4 * ms}}, {{{0, 1}, {single}}}) == "exact 1 1 serial team.c:3 2");
  CHECK(of_team({{0, 4 * ms}}) == "upper_bound 1 64 uneven team.c:3 2");
  CHECK(of_team({{4 * ms, 0}}, {{{0, 0}, {static_loop, 1000}}}) ==
        "upper_bound 1 64 uneven team.c:3 2");
  CHECK(of_team({{4 * ms, 4 * ms}}, {{{0, 0}, {static_loop, 2}}}) ==
        "exact 2 2 few_tasks team.c:3 3");
  CHECK(of_team({{2 * ms, 1000}, {8 * ms, 8 * ms}, {1000, 2 * ms}}, {{{2, 1}, {single}}}) ==
        "upper_bound 1.7 5 serial team.c:3 2");
  CHECK(of_team({{10 * ms, 0}, {8 * ms, 2 * ms}}) ==
        "upper_bound 1.1 2 serial team.c:3 5 uneven team.c:3 3");
}

TEST_CASE("a team's findings name the barrier, and small regions are not serial code") {
  const auto texts_for = [](const simulated_run::body& program) {
    return workbench(simulated_run(program).bytes()).figures(".findings[].text");
  };
  const std::string texts = texts_for([](strand& self) {
    self.team("team.c:3", {{ms, 2 * ms}, {9 * ms, 0}, {2 * ms, 9 * ms}, {ms, ms}});
  });
  CHECK(contains(texts, "of the run). The team waits for it at barrier.c:2."));
  CHECK(contains(texts, "ms. The team waits for it at barrier.c:3."));
  const std::string small_regions = texts_for([](strand& self) {
    for (int round = 0; round < 100; ++round) {
      self.work(600);
      self.team("team.c:3", {{2000}});
    }
  });
  CHECK(small_regions ==
        "The region at team.c:3 is entered 100 times, with 2 us of work for each thread, "
        "which is little more than it costs to start and end.");
}

TEST_CASE("small tasks answer for the runtime's brief waits") {
  const auto with_gaps = [](std::uint64_t gap) {
    return findings_for([gap](strand& self) {
      for (int round = 0; round < 100; ++round) {
        self.block(gap, stop_detail::join);
        self.par("tiny.c:1", works(10), {{taken_back, works(10)}});
      }
    });
  };
  CHECK(with_gaps(1000) == "small_tasks tiny.c:1");
  CHECK(with_gaps(100'000) == "");
}

TEST_CASE("a thread with no context passes the chain on") {
  const workbench bench(
      simulated_run([](strand& self) {
        self.put<"context_stop">(1, tscope::eventlog::stop_status::yield, stop_detail::none);
        self.put<"conjunction_begin">(1, 0);
        self.put<"conjunction_spark">(1, 1);

        self.put<"conjunct_end">(1);
        self.put<"context_run">(2);
        self.put<"spark_run">(1);
        self.work(5000);
        self.put<"conjunct_end">(1);
        self.put<"context_stop">(2, tscope::eventlog::stop_status::finished, stop_detail::none);
        self.work(300);
        self.put<"conjunction_end">(1);
      }).bytes());
  CHECK(bench.figures(".span_ns") == "5000");
}

TEST_CASE("time in which nothing is seen to work gets a note") {
  const workbench bench(simulated_run([](strand& self) {
                          self.block(90 * ms, stop_detail::join);
                          self.work(10 * ms);
                        }).bytes());
  CHECK(contains(bench.figures(".caveats[]"), "For 90 ms no engine shows as working"));
}

TEST_CASE("a figure that the log cannot support is unknown or approximate, with the reason") {
  const workbench bench;
  bench.out("TSCOPE_OUTPUT=whole scenarios fib 16; TSCOPE_EVENTS=sched TSCOPE_OUTPUT=sched "
            "scenarios fib 16;"
            "TSCOPE_OUTPUT=messages scenarios numbers 5; ts-cut --fit 100K -o overview whole; "
            "ts-cut --to 1s --from 1ns -o part whole");
  write_file(bench / "threads", simulated_run([](strand& self) {
                                  const auto waits = [](strand& in) {
                                    in.work(5);
                                    in.block(5, stop_detail::condition);
                                  };
                                  self.par("a.c:1", waits, {{simulated_run::start::stolen, waits}});
                                }).bytes());
  write_file(bench / "dropped", simulated_run([](strand& self) {
                                  self.work(5);
                                  self.put<"events_lost">(3);
                                }).bytes());
  for (const auto& [log, span_is, reason] :
       {std::tuple<std::string, std::string, std::string>{"sched", "unknown", "TSCOPE_EVENTS"},
        {"messages", "unknown", "no context running"},
        {"overview", "unknown", "overview"},
        {"dropped", "unknown", "3 events were dropped"},
        {"part", "approximate", "a part of another"},
        {"threads", "lower_bound", "condition"}}) {
    CAPTURE(log);
    CHECK(bench.figures(".span_is, .span_ns == null, .parallelism == null", log) ==
          span_is + (span_is == "unknown" ? " true true" : " false false"));
    CHECK(contains(bench.figures(".caveats[]", log), reason));
  }
  bench.check_span_is_exact("whole");
  CHECK(bench.figures(".sites[0].count, .sparks.created, .sparks.converted + .sparks.taken_back",
                      "whole") == "1596 1596 1596");
  CHECK(bench.figures(".sparks.created", "sched") == "1596");
}

TEST_CASE("text from the log stays text") {
  const workbench bench(
      simulated_run([](strand& self) { self.scope("a\033[2J\n\"\xff", works(5)); }).bytes());
  CHECK(
      !contains(bench.out("ts-stat log; ts-stat --scopes log; ts-stat --compare log log"), "\033"));
  CHECK(bench.out("ts-stat --json log | jq -j '.scopes[0].site'") == "a\033[2J\n\"\xef\xbf\xbd");
}

TEST_SUITE_END();
