// ts-stat's forecast, for made-up runs with exact times.
#include "tests/support/random_program.hpp"
#include "tests/support/simulated_pipeline.hpp"
#include "tests/support/tool_checks.hpp"

namespace forecast_test {
namespace {

using namespace tscope::testing;

using enum simulated_run::start;
using rounds = std::vector<std::vector<std::uint64_t>>;
using shares = std::map<std::pair<std::size_t, std::size_t>, simulated_run::work_share>;

constexpr std::uint64_t ms = 1'000'000;
constexpr const char* speedups = "(.speedup[].expected * 10 | round / 10)";

void loop_of(strand& self, unsigned pieces, std::uint64_t each) {
  if (pieces == 1) {
    self.work(each);
    return;
  }
  self.par("loop.c:20", [=](strand& on) { loop_of(on, pieces / 2, each); },
           {{taken_back, [=](strand& on) { loop_of(on, pieces - pieces / 2, each); }}});
}

std::string forecast_for(const simulated_run::body& program, const std::string& filter,
                         const std::string& options = "") {
  return workbench(simulated_run(program).bytes())
      .figures(filter, "--cores 2,4,64 " + options + " log");
}

std::string of_team(const rounds& work, const shares& said, const std::string& filter) {
  return forecast_for([&](strand& self) { self.team("team.c:3", work, said); }, filter);
}

void load_then_loop(strand& self) {
  self.scope("load", [](strand& in) { in.work(16 * ms); });
  loop_of(self, 64, ms);
}

TEST_SUITE_BEGIN("forecast");

TEST_CASE(
    "on random runs it has the work on one core, the span on enough, and lies between the bounds") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const workbench bench(random_program::run_with(seed, false).bytes());
    CHECK(bench.figures(
              ".work_ns as $work | .span_ns as $span | (.speedup[0].time_ns - $work | fabs < 20), "
              "(.speedup[-1].time_ns - $span | fabs < 50), "
              "all(.speedup[]; .time_ns <= $work / .cores + $span and "
              ".time_ns + 1 >= ([$work / .cores, $span] | max) and .expected <= .most)",
              "--cores 1,2,3,8,4096 log") == "true true true");
  }
}

TEST_CASE("replay on a random pipeline's own cores gives its elapsed time") {
  for (unsigned seed = 0; seed < 20; ++seed) {
    CAPTURE(seed);
    const workbench bench(simulated_pipeline(seed).log);
    CHECK(std::stod(bench.figures(".forecast.replayed_ns / .elapsed_ns")) ==
          doctest::Approx(1).epsilon(0.05).scale(0));
  }
}

TEST_CASE("it says where more cores stop paying, and what is the limit there") {
  const std::string filter =
      std::string(speedups) + ", (.forecast | .enough_cores, .limit.kind, .limit.name)";
  CHECK(forecast_for([](strand& self) { loop_of(self, 3, ms); }, filter) ==
        "1.5 3 3 3 tasks loop.c:20");
  CHECK(forecast_for(load_then_loop, filter) == "1.7 2.5 4.7 32 serial load");
  CHECK(forecast_for([](strand& self) { loop_of(self, 1024, ms); }, filter) ==
        "2 4 64 null null null");
  CHECK(forecast_for(
            [](strand& self) {
              self.block(8 * ms, tscope::eventlog::stop_detail::disk);
              loop_of(self, 8, ms);
            },
            filter) == "1.3 1.6 1.8 8 outside ");
}

TEST_CASE("a long conjunct that began first goes first, though it ended last") {
  const auto program = [](strand& self) {
    self.par("two.c:1", [](strand& on) { on.work(20 * ms); },
             {{stolen, [](strand& on) { loop_of(on, 16, ms); }}});
  };
  CHECK(forecast_for(program, speedups) == "1.8 1.8 1.8");
}

TEST_CASE("a log too long to keep gives the same forecast" * large_log()) {
  const std::string filter =
      R"((.speedup[].expected | round), any(.forecast.assumptions[]; test("long log")))";
  const auto many_small_loops = [](strand& self) {
    for (int round = 0; round < 12'000; ++round) loop_of(self, 4, 10'000);
  };
  const auto scopes_then_loop = [](strand& self) {
    for (int round = 0; round < 20'000; ++round)
      self.scope("step", [](strand& in) { in.work(1000); });
    loop_of(self, 40'000, 4000);
  };
  CHECK(forecast_for(many_small_loops, filter) == "2 4 4 true");
  CHECK(forecast_for(scopes_then_loop, filter) == "2 3 8 true");
  CHECK(of_team(rounds(15'000, {30'000, 10'000}), {}, filter) == "1 3 43 true");
}

TEST_CASE("a team grows with the cores, as far as its loops allow") {
  using enum tscope::eventlog::work_share_kind;
  CHECK(of_team({{8 * ms, 8 * ms}}, {}, speedups) == "2 4 64");
  CHECK(of_team({{8 * ms}}, {{{0, 0}, {static_loop, 6}}}, speedups) == "2 3 6");
  CHECK(of_team({{2 * ms}, {8 * ms}}, {{{0, 0}, {single}}}, speedups) == "1.7 2.5 4.7");
  CHECK(of_team({{8 * ms, 8 * ms, 0, 0, 0, 0}}, {},
                std::string(speedups) + ", .forecast.limit.text") ==
        "2 2 2 the loop at team.c:3, which seems to have 2 iterations");
  const std::string skewed = of_team(
      {{0, 8 * ms}}, {}, std::string(speedups) + ", .findings[0].remedy, .forecast.assumptions[0]");
  for (const char* part :
       {"1 2 32 ", "schedule(dynamic) would make the run about 2.00 times", "OMP_NUM_THREADS=P"})
    CHECK(contains(skewed, part));
}

TEST_CASE("the repairs are ranked by their gain, which a what-if repeats") {
  const std::string repairs = "(.repairs[] | .name, .kind, .times, (.gain * 100 | round))";
  const workbench bench(simulated_run(load_then_loop).bytes());
  CHECK(bench.figures(repairs) == "loop.c:20 site 2 150 load scope 2 120");
  CHECK(bench.figures(repairs, "--cores 2,64 log") == "load scope 2 189 loop.c:20 site 2 103");
  CHECK(forecast_for(load_then_loop, ".what_if | (.gain * 100 | round), " + std::string(speedups),
                     "--what-if load=2") == "111 2 3.3 8.9");
}

TEST_CASE("--cores takes numbers and ranges, and refuses what is neither") {
  const workbench bench(simulated_run(load_then_loop).bytes());
  CHECK(bench.figures(".speedup[].cores", "--cores '12, 3-5,4' log") == "3 4 5 12");
  CHECK(bench.lines("ts-stat --cores 1-20 log | grep -w expected").size() == 3);
  for (const std::string wrong : {"0", "''", ",", "4,", "many", "8-2", "65537", "1-65", "1.5"}) {
    CAPTURE(wrong);
    const outcome result = bench.sh("ts-stat --cores " + wrong + " log");
    CHECK(result.status == 2);
    CHECK(contains(result.err, "--cores"));
  }
}

TEST_CASE(
    "where the span is unknown so is the forecast, and where the log lacks a cause it is a range") {
  const workbench lost(simulated_run([](strand& self) {
                         loop_of(self, 4, ms);
                         self.put<"events_lost">(5U);
                       }).bytes());
  CHECK(lost.figures(".speedup, .forecast, .repairs") == "null null []");
  const auto contend = [](strand& on) {
    on.work(ms);
    on.block(19 * ms, tscope::eventlog::stop_detail::lock);
    on.work(10 * ms);
  };
  const workbench unseen(simulated_run([&](strand& self) {
                           self.par("two.c:1", contend,
                                    {{stolen, [](strand& on) { on.work(20 * ms); }}});
                         }).bytes());
  CHECK(contains(unseen.figures(".forecast.doubts[]"), "who ended 19 ms of waiting"));
  CHECK(contains(unseen.out("ts-stat log"), "range"));
}

TEST_CASE("folded sums that claim more span than work do not get it") {
  const workbench bench(simulated_run([](strand& self) {
                          self.work(ms);
                          self.put<"folded_stretch">(ms, ms, 9 * ms, 0U, 0U, 0U, 0U, 0U, 0U);
                        }).bytes());
  CHECK(bench.figures(".span_ns, .work_ns") == "1000000 1000000");
}

TEST_SUITE_END();

} // namespace
} // namespace forecast_test
