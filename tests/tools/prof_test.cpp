#include "tests/support/simulated_run.hpp"
#include "tests/support/tool_checks.hpp"

#include <regex>

using namespace tscope::testing;

namespace {

strings squeezed(const workbench& bench, const std::string& arguments) {
  return bench.lines("ts-prof " + arguments + " | tr -s ' ' | sed 's/^ //'");
}

/// Ten samples of 10 ms. Engine 1 runs from 1 to 5 us, and engine 0 collects at 8.
std::string ten_samples() {
  using namespace std::string_literals;
  const auto sample = [](strand& self, int engine, std::initializer_list<std::uint32_t> stack) {
    std::string ids = be(1, stack.size());
    for (const std::uint32_t id : stack) ids += be(4, id);
    self.work(500);
    self.put<"time_sample">(engine, 0, ids);
    self.work(500);
  };
  return simulated_run([&](strand& self) {
           self.put<"time_profile_begin">(10'000'000);
           std::uint32_t id = 0;
           for (const auto& [label, place] : {std::pair{"main"s, "/a.c:1"s},
                                              {"walk", "/a.c:10"},
                                              {"walk", "/a.c:12"},
                                              {"sort<int>", "/s.h:5"},
                                              {"sort<pair<int, int> >", "/s.h:5"},
                                              {"walk", "/b.c:3"},
                                              {"a;\"b\\\033", ""}})
             self.put<"cost_centre">(++id, label, "program"s, place, 0);
           sample(self, 0, {1});
           self.par("a.c:2",
                    [&](strand& first) {
                      for (int each = 0; each < 3; ++each) sample(first, 0, {2, 3, 3, 1});
                    },
                    {{simulated_run::start::stolen, [&](strand& second) {
                        sample(second, 1, {4, 3, 1});
                        sample(second, 1, {4, 1});
                        sample(second, 1, {5, 1});
                      }}});
           sample(self, 0, {6, 1});
           sample(self, 0, {7, 1});
           self.put<"gc_begin">();
           sample(self, 0, {3, 1});
           self.put<"gc_end">();
         })
      .bytes();
}

loaded_log burn_on_a_context(const workbench& bench) {
  // Faster than the kernel's tick, so that weights count.
  bench.out("cp $(which scenarios) program; LD_LIBRARY_PATH=" + built("runtime") +
            " TSCOPE_SAMPLE_HZ=2000 TSCOPE_OUTPUT=log ./program burn_on_a_context; rm program");
  return bench.valid("log");
}

/// The samples of the child, and of its parent.
std::array<std::size_t, 2> sample_system_calls() {
  const workbench bench;
  const outcome result = bench.sh(
      "TSCOPE_SAMPLE_HZ=1000 scenarios sampled_system_calls && flock scenarios.eventlog true");
  CHECK(result.status == 0);
  CHECK(result.err == "");
  const strings logs = bench.logs();
  REQUIRE(logs.size() == 2);
  return {bench.valid(logs[0]).count(id_of("time_sample")),
          bench.valid(logs[1]).count(id_of("time_sample"))};
}

std::size_t samples_of(const std::string& name, const std::string& rate) {
  const traced_run run(scenario(name), {"TSCOPE_SAMPLE_HZ=" + rate});
  check_valid(run.log);
  return run.log.count(id_of("time_sample"));
}

std::string profile_of_pigz(const std::string& threshold) {
  const workbench bench;
  bench.out("seq 2000000 | ts-record --sample pigz -p2 > /dev/null");
  bench.valid("pigz.eventlog");
  return bench.out("ts-prof --thresh " + threshold + " pigz.eventlog");
}

} // namespace

TEST_SUITE_BEGIN("ts-prof");

TEST_CASE("the flat table counts recursion once, and no option of display changes a share") {
  const workbench bench(ten_samples());
  CHECK(squeezed(bench, "log") ==
        strings{"0.10 seconds of CPU time (0.01 seconds GC), in 10 samples",
                "cur stack GC function module", "40.0% 50.0% 10.0% walk program",
                "30.0% 30.0% 0.0% sort program", "10.0% 100.0% 10.0% main program",
                "10.0% 10.0% 0.0% walk program", R"(10.0% 10.0% 0.0% a;"b\\x1b program)"});
  CHECK(squeezed(bench, "--raw --show-line --thresh 40 log log") ==
        strings{"0.20 seconds of CPU time (0.02 seconds GC), in 20 samples",
                "cur stack GC function line", "40.0% (8) 50.0% (10) 10.0% (2) walk a.c:10",
                "10.0% (2) 100.0% (20) 10.0% (2) main a.c:1", "50.0% (10) (3 not shown)"});
  CHECK(squeezed(bench, "--keep sort log").at(2) == "40.0% 50.0% 10.0% walk program");
  CHECK(squeezed(bench, "--split '<int>' log").at(3) == "20.0% 20.0% 0.0% sort<int> program");
}

TEST_CASE("trees, lines and folded stacks") {
  const workbench bench(ten_samples());
  CHECK(bench.lines("ts-prof --tree --thresh 20 log | tail -n +3") ==
        strings{"100.0%  10.0%  main", " 50.0%  10.0%    walk", " 30.0%             walk",
                " 30.0%  30.0%        walk", " 20.0%  20.0%    sort"});
  CHECK(bench.lines("ts-prof --bottom-up --keep sort log | tail -n +3") ==
        strings{"30.0%  30.0%  sort", "20.0%           main", "10.0%           walk",
                "10.0%             main"});
  CHECK(contains(bench.out("ts-prof --expand walk log | tr -s ' '"),
                 "30.0% 30.0% 0.0% a.c:10\n10.0% 20.0% 10.0% a.c:12\n"));
  CHECK(bench.lines("ts-prof --folded --keep 'sort|;' log") ==
        strings{R"(main;a:"b\\x1b 1)", "main;sort 2", "main;walk;sort 1"});
  for (const std::string wrong : {"--dot --tree", "--thresh 101", "--keep '('"})
    CHECK(bench.sh("ts-prof " + wrong + " log").status == 2);
  check_one_warning(bench.sh("ts-prof --expand absent log"),
                    {"no sample has a function \"absent\""});
}

TEST_CASE("the call graph") {
  if (skips_without("dot")) return;
  const workbench bench(ten_samples());
  CHECK(bench.out("ts-prof --dot log | dot -Tplain | grep -c '^edge'") == "6\n");
  CHECK(bench.out("ts-prof --dot --keep sort log | dot -Tplain | grep -c '^edge'") == "3\n");
}

TEST_CASE("filters choose samples") {
  const workbench bench(ten_samples());
  for (const auto& [filter, count] : {std::pair<std::string, int>{"--engine 1", 3},
                                      {"--context 1", 7},
                                      {"--from 1us --to 3us", 4},
                                      {"--serial", 4}})
    CHECK_MESSAGE(
        contains(bench.out("ts-prof " + filter + " log"), fmt::format("in {} samples", count)),
        filter);
  check_one_warning(bench.sh("ts-prof --engine 7 log"), {"none of the 10 samples"});
  CHECK(contains(bench.out("ts-stat --json log"), "Its samples are in"));
  check_one_warning(workbench(read_file(source("tests/data/format-1.eventlog"))).sh("ts-prof log"),
                    {"no samples", "ts-record --sample"});
}

TEST_CASE("a first byte, a call that ends its function, an alias and nameless code") {
  if (skips(!std::filesystem::exists(built("tests/fixed-addresses")), "it needs x86-64")) return;
  const workbench bench;
  const auto hottest = [&](const std::string& mode) {
    // The program ends by its own SIGPROF.
    return bench.out(
        "ts-record --sample -o log fixed-addresses " + mode +
        " && ts-prof --folded log | sort -k2 -n | tail -1 | sed 's/.*;main;//; s/ .*//'");
  };
  CHECK(hottest("first") == "ends_in_call;first_byte\n");
  CHECK(hottest("nameless") == "calls_nameless;[fixed-addresses]\n");
}

TEST_CASE("samples on a context's stack have inlined functions, scopes, lines and collections") {
  const workbench bench;
  check_opens_in_threadscope(burn_on_a_context(bench).path());
  CHECK(contains(bench.out("ts-prof --folded log"),
                 "profiled::phases;profiled::burn;profiled::inlined_burn "));
  CHECK(contains(bench.out("ts-prof --split burn log"), "profiled::burn<2>"));
  CHECK(!contains(bench.out("ts-prof --folded log"), "tscope::"));
  CHECK(!contains(bench.out("ts-prof log"), "(0.00 seconds GC)"));
  const std::string expanded = bench.out("ts-prof --expand phases log");
  CHECK(contains(expanded, "scope early"));
  CHECK(contains(expanded, line_with("profile_scenarios.cpp", "the early line")));
}

TEST_CASE("a sample may land in a throw, a dlopen, a switch or an event, and its stack is one that "
          "existed") {
  const workbench bench;
  bench.out(
      "TSCOPE_SAMPLE_HZ=1000 TSCOPE_OUTPUT=log scenarios sampled_anywhere libz.so.1; ts-check log");
  const strings stacks = bench.lines("ts-prof --folded log");
  for (const std::string& stack : stacks) {
    CAPTURE(stack);
    CHECK(contains(stack, "thrower") + contains(stack, "loader") + contains(stack, "switcher") <=
          1);
    CHECK((!contains(stack, "__cxa_throw") || !contains(stack, "loader")));
    CHECK((!contains(stack, "dlopen;") || !contains(stack, "thrower")));
    CHECK(!std::regex_search(
        stack, std::regex("(thrower.*){5}|;<(tracer|scheduler)>|^<(tracer|scheduler)>;")));
  }
  for (const std::string part :
       {"profiled::thrower;__cxa_throw", "profiled::loader;", "<scheduler>"})
    CHECK_MESSAGE(
        std::ranges::any_of(stacks, [&](const std::string& each) { return contains(each, part); }),
        part);
}

TEST_CASE("sleeping calls, errno, wait, fork and exec are undisturbed, and a child is sampled") {
  CHECK(sample_system_calls()[0] != 0);
}

TEST_CASE("threads that live less than an interval are sampled") {
  CHECK(samples_of("threads_of_30_ms", "10") != 0);
}

TEST_CASE("so is pigz") {
  if (skips_without("pigz")) return;
  CHECK(contains(profile_of_pigz("0"), " deflate "));
}

TEST_CASE("samples are as many as the CPU time calls for" * real_timing()) {
  // The program burns 0.4 s by the clock that the timer follows.
  CHECK(burn_on_a_context(workbench()).count(id_of("time_sample")) >= 760);
  for (const std::size_t samples : sample_system_calls()) CHECK(samples >= 80);
  CHECK(samples_of("short_threads", "100") >= 20);
}

TEST_CASE("most of pigz's samples are in deflate" * real_timing()) {
  if (skips_without("pigz")) return;
  CHECK(contains(profile_of_pigz("50"), " deflate "));
}

TEST_CASE("counters are exact across threads that end, contexts that move, and forks") {
  const workbench bench;
  bench.out("scenarios counters; ts-record -o both scenarios counters");
  REQUIRE(bench.logs().size() == 2);
  CHECK(squeezed(bench, "--counts scenarios.eventlog") ==
        strings{"count counter", "5000000001 large", "2000000 steps", "50 threads"});
  CHECK(squeezed(bench, "--counts " + bench.logs().front()) == strings{"count counter", "7 large"});
  CHECK(get<"counter", "total">(bench.valid("scenarios.eventlog").all(id_of("counter")).at(0)) ==
        5'000'000'000);
  for (const std::string logs : {"*.eventlog", "both"})
    CHECK(squeezed(bench, "--counts " + logs) ==
          strings{"count counter", "5000000008 large", "2000000 steps", "50 threads"});
  check_one_warning(
      workbench().sh("TSCOPE_EVENTS=sched scenarios counters; ts-prof --counts scenarios.eventlog"),
      {"no counters"});
}

TEST_CASE("a counter can go below zero") {
  const workbench bench;
  bench.out("scenarios counter_below_zero");
  CHECK(squeezed(bench, "--counts scenarios.eventlog") == strings{"count counter", "-3 balance"});
  CHECK(contains(bench.out("ts-dump --format chrome scenarios.eventlog"), R"("total":-3)"));
}

TEST_CASE("GHC's time profile") {
  if (skips_without_real_logs()) return;
  const strings lines = squeezed(
      workbench(), "--raw --show-line " + (real_logs() / "ghc-events/time-prof.eventlog").string());
  CHECK(lines.at(0).ends_with("in 340 samples"));
  CHECK(lines.at(2).starts_with("97.6% (332) 97.6% (332) 0.0% (0) fib "));
}

TEST_CASE("Rust's names are demangled, in both of its schemes") {
  if (skips_without("rustc")) return;
  const workbench bench;
  write_file(bench / "names.rs", R"(trait Grind { fn grind(&self); }
impl Grind for [u8; 4] {
    #[inline(never)] fn grind(&self) { for i in 0..300_000_000u64 { std::hint::black_box(i); } }
}
fn main() { [0u8; 4].grind() })");
  for (const std::string flag : {"", "-Csymbol-mangling-version=v0"}) {
    const std::string profile =
        bench.out("rustc -O " + flag + " names.rs; ts-record --sample -o log ./names; ts-prof log");
    CHECK_MESSAGE(contains(profile, " <[u8; 4] as names::Grind>::grind "), profile);
  }
}

TEST_CASE("split DWARF gives the user's line for a wait inside inlined library code") {
  const workbench bench;
  write_file(bench / "split.cpp", R"(#include <mutex>
#include <thread>
int main() {
  std::timed_mutex held;
  held.lock();
  std::thread([&] { return held.try_lock_for(std::chrono::milliseconds(20)); }).join();
})");
  for (const std::string version : {"4", "5"})
    CHECK(contains(bench.out("g++ -O2 -gsplit-dwarf -gdwarf-" + version +
                             " split.cpp -o split\n"
                             "ts-record -o log ./split; ts-dump --engine 1 --event wait_site log"),
                   "split.cpp:6"));
}

TEST_SUITE_END();
