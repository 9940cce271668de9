// OpenMP's loops and the forecast. Replay takes the costs of hand-overs from the run, so forecasts
// from real runs are checked only on an idle machine.
#include "tests/support/openmp_builds.hpp"
#include "tests/support/scripted_threads.hpp"
#include "tests/support/simulated_run.hpp"

#include <set>

using namespace tscope::testing;

namespace {

template <class Judge>
void for_each_loop_build(const std::string& variables, const std::string& name,
                         const Judge& judge) {
  for (const openmp_build& build : builds_of("openmp_loops")) {
    CAPTURE(build.path);
    CAPTURE(variables);
    const workbench bench;
    bench.out(variables + " OMP_WAIT_POLICY=passive ts-record -o log " + build.path + " " + name);
    judge(bench, build);
  }
}

void check_on_64_cores(const workbench& bench, double speedup) {
  CHECK(std::stod(bench.figures(".speedup[0].expected", "--cores 64 log")) ==
        doctest::Approx(speedup).epsilon(0.1).scale(0));
}

/// Each kind of work share in the log, with its iterations.
std::string shares_in(const workbench& bench) {
  constexpr std::array kinds{"", "single", "masked", "static", "dynamic", "guided"};
  const loaded_log log(bench / "log");
  std::set<std::string> shares;
  for (const event& each : log.all(id_of("work_share")))
    if (const auto kind = get<"work_share", "kind">(each); kind != 0)
      shares.insert(fmt::format("{} {};", kinds.at(kind), get<"work_share", "iterations">(each)));
  std::string all;
  for (const std::string& each : shares) all += each;
  return all;
}

void check_gains_in_phases(const workbench& bench) {
  const auto gain_from = [&](const std::string& change) {
    return std::stod(bench.figures(".what_if.speedup[0].expected / .speedup[0].expected",
                                   "--cores 2 --what-if " + change + " log"));
  };
  CHECK(gain_from("target=2") < 1.08);
  CHECK(gain_from("short=2") < 1.08);
  CHECK(gain_from("long=2") > 1.15);
  CHECK(gain_from("prepare=4") > 1.15);
}

/// Of the logs "one" and "two".
void check_spinning_grew(const workbench& bench) {
  for (const std::string order : {"one two", "two one"})
    CHECK(bench.figures(".growth | .suggests, (.parts[0].name | sub(\".*::\"; \"\"))",
                        "--compare " + order) == "spinning spin_until");
  CHECK(contains(bench.out("ts-stat --compare one two | tr -s ' \n' ' '"),
                 "of the rise is spinning"));
  CHECK(bench.figures(".growth", "--compare one one") == "null");
}

} // namespace

TEST_SUITE_BEGIN("ts-record-forecast");

TEST_CASE("each loop's count is logged, its chunks add up to that, and short ones are folded") {
  for (const openmp_build& build : builds_of("openmp_loops"))
    for (const std::string threads : {"1", "3"}) {
      CAPTURE(build.path);
      CAPTURE(threads);
      const openmp_run run("OMP_SCHEDULE=dynamic,2 OMP_NUM_THREADS=" + threads,
                           build.path + " schedules");
      std::map<std::uint16_t, std::uint64_t> current;
      std::map<std::uint64_t, std::uint64_t> in_chunks;
      for (const event& each : run.log.events()) {
        if (each.kind == id_of("work_share"))
          current[each.engine] = get<"work_share", "iterations">(each);
        if (each.kind == id_of("loop_chunks"))
          in_chunks[current[each.engine]] += get<"loop_chunks", "iterations">(each);
      }
      CHECK(in_chunks ==
            std::map<std::uint64_t, std::uint64_t>{
                {101, 101}, {102, 102}, {103, 103}, {104, 104}, {105, 105}, {100'000, 100'000}});
      CHECK(run.log.all(id_of("loop_chunks")).size() < 5000);
    }
}

TEST_CASE("the log has what each compiler tells of loops, sections and single") {
  // libomp tells of a loop before its schedule, so each is static at first.
  for (const auto& [name, by_gcc, by_clang] :
       {std::tuple{"few-chunks", "dynamic 3;", "dynamic 3;static 3;"},
        {"sections", "dynamic 2;", "static 2;"},
        {"two-iterations", "", "static 2;"},
        {"single", "single 0;", "single 0;static 600;"}})
    for (const std::string threads : {"1", "2"})
      for_each_loop_build(
          "OMP_NUM_THREADS=" + threads, std::string(name) + " brief",
          [expected = std::pair<std::string, std::string>(by_gcc, by_clang)](const workbench& bench,
                                                                             auto& build) {
            CHECK(shares_in(bench) == (build.is_on_libgomp ? expected.first : expected.second));
          });
}

TEST_CASE("a loop is limited to its iterations, and a team to its sections" * real_timing()) {
  for (const std::string threads : {"1", "2"}) {
    for_each_loop_build(
        "OMP_NUM_THREADS=" + threads, "few-chunks", [](const workbench& bench, auto&) {
          check_on_64_cores(bench, 3);
          CHECK(bench.figures(".forecast | .enough_cores, .limit.kind") == "3 loop");
        });
    for_each_loop_build("OMP_NUM_THREADS=" + threads, "sections",
                        [](const workbench& bench, auto&) { check_on_64_cores(bench, 2); });
  }
  for_each_loop_build(
      "OMP_NUM_THREADS=2", "two-iterations", [](const workbench& bench, auto& build) {
        if (build.is_on_libgomp)
          CHECK(contains(bench.figures(".forecast.assumptions[]"), "OMP_NUM_THREADS=P"));
        else
          check_on_64_cores(bench, 2);
      });
  for_each_loop_build("OMP_NUM_THREADS=8", "two-iterations",
                      [](const workbench& bench, auto&) { check_on_64_cores(bench, 2); });
}

TEST_CASE("single is blamed only where there is one") {
  for_each_loop_build("OMP_NUM_THREADS=2", "skewed brief", [](const workbench& bench, auto&) {
    CHECK(!contains(bench.out("ts-stat log"), "single"));
  });
  const simulated_run with_single([](strand& self) {
    self.team("team.c:3", {{4'000'000, 0}},
              {{{0, 0}, {tscope::eventlog::work_share_kind::single}}});
  });
  CHECK(contains(workbench(with_single.bytes()).figures(".findings[0].remedy"), "single"));
}

TEST_CASE("a skewed static loop is uneven, and a long single is serial" * real_timing()) {
  for_each_loop_build("OMP_NUM_THREADS=2", "skewed", [](const workbench& bench, auto&) {
    CHECK(contains(bench.figures(R"(.findings[] | select(.kind == "uneven").remedy)"),
                   "schedule(dynamic) would"));
    CHECK(!contains(bench.out("ts-stat log"), "single"));
  });
  for_each_loop_build("OMP_NUM_THREADS=2", "single", [](const workbench& bench, auto&) {
    CHECK(contains(bench.figures(R"(.findings[] | select(.kind == "serial").remedy)"), "single"));
  });
  for_each_loop_build("OMP_NUM_THREADS=1", "single",
                      [](const workbench& bench, auto&) { check_on_64_cores(bench, 2); });
}

TEST_CASE("a team that is smaller than OMP_NUM_THREADS keeps its size") {
  for_each_loop_build("OMP_NUM_THREADS=2", "own-size brief", [](const workbench& bench, auto&) {
    CHECK(contains(bench.out("ts-dump --event setting log"), "OMP_NUM_THREADS"));
  });
  for (const auto& [threads, speedup] : {std::pair{"1", 64}, {"2", 1}}) {
    const simulated_run run([asked = std::string(threads)](strand& self) {
      self.put<"setting">(std::string("OMP_NUM_THREADS"), asked);
      self.team("team.c:3", {{8'000'000}});
    });
    check_on_64_cores(workbench(run.bytes()), speedup);
  }
}

TEST_CASE("a critical section, or a size that the program chose, limits a team" * real_timing()) {
  for_each_loop_build("OMP_NUM_THREADS=2", "critical", [](const workbench& bench, auto&) {
    check_on_64_cores(bench, 1.11);
    CHECK(bench.figures(".forecast.limit.kind") == "lock");
  });
  for_each_loop_build("OMP_NUM_THREADS=2", "own-size",
                      [](const workbench& bench, auto&) { check_on_64_cores(bench, 1); });
}

TEST_CASE("a short region of one thread folds with its loop") {
  for (const openmp_build& build : builds_of("openmp_loops")) {
    const openmp_run run("TSCOPE_GRAIN=1ms OMP_NUM_THREADS=1", build.path + " short-regions");
    CHECK(run.log.all(id_of("work_share")).size() < 2000);
    CHECK(run.figure(".sites[0].count") == "20000");
  }
}

TEST_CASE("a what-if takes a function or a thread") {
  const workbench bench;
  bench.out("TSCOPE_SAMPLE_HZ=1000 ts-record --sample -o log what-ifs phases 30");
  CHECK(bench.figures(".what_if.faster[].kind", "--what-if target=2 --what-if long=2 log") ==
        "function thread");
  CHECK(contains(bench.sh("ts-stat --what-if nothing=2 log").err, "nor such a thread or function"));
}

TEST_CASE("the hottest function may gain nothing") {
  scripted_threads script;
  auto& longer = script.add("long");
  auto& shorter = script.add("short");
  for (int round = 0; round < 50; ++round) {
    longer.run("prepare", 2);
    longer.run("finish", 2);
    shorter.run("target", 3);
    shorter.wait_for(longer, "phases.c:1");
  }
  check_gains_in_phases(workbench(script.bytes()));
}

TEST_CASE("the hottest function of a real run may gain nothing" * real_timing()) {
  const workbench bench;
  bench.out("TSCOPE_SAMPLE_HZ=1000 ts-record --sample -o log what-ifs phases 100");
  check_gains_in_phases(bench);
}

TEST_CASE("--compare lists the work that grew, and says what that suggests") {
  scripted_threads script;
  script.add("main").run("target", 300);
  const workbench bench(script.bytes(), "one");
  script.add("waiter").run_doing("spin_until", 300, {tscope::eventlog::sample_use::flag});
  write_file(bench / "two", script.bytes());
  check_spinning_grew(bench);
}

TEST_CASE("--compare finds real spinning" * real_timing()) {
  const workbench bench;
  bench.out("ts-record --sample -o one what-ifs spinning-1 300; ts-record --sample -o two what-ifs "
            "spinning-2 300");
  check_spinning_grew(bench);
}

TEST_CASE("a helper that waits or polls for the whole run holds nothing up in replay") {
  using tscope::eventlog::stop_status;
  scripted_threads script;
  script.add("worker").run("work", 200);
  script.add("awaiter").wait(200, stop_status::sleep, "helper.c:1");
  auto& ticker = script.add("ticker");
  for (int tick = 0; tick < 100; ++tick) ticker.wait(2, stop_status::sleep, "helper.c:2");
  CHECK(std::stod(workbench(script.bytes()).figures(".what_if.gain", "--what-if work=2 log")) >
        1.9);
}

TEST_CASE("real helpers hold nothing up in the replay of a run on one CPU" * real_timing()) {
  const workbench bench;
  write_file(bench / "helper.c", R"(
    #include <pthread.h>
    #include <signal.h>
    #include <unistd.h>
    static sigset_t signals;
    static volatile int is_over;
    static void* await(void* unused) { int which; sigwait(&signals, &which); return unused; }
    static void* tick(void* unused) { while (!is_over) usleep(2000); return unused; }
    static void* work(void* unused) { for (volatile long each = 0; each < 400000000; ++each) {} return unused; }
    int main(void) {
      pthread_t threads[4];
      void* (*bodies[])(void*) = {await, tick, work, work};
      sigaddset(&signals, SIGUSR1);
      pthread_sigmask(SIG_BLOCK, &signals, 0);
      for (int each = 0; each < 4; ++each) pthread_create(threads + each, 0, bodies[each], 0);
      for (int each = 2; each < 4; ++each) pthread_join(threads[each], 0);
      is_over = 1;
      pthread_kill(threads[0], SIGUSR1);
      for (int each = 0; each < 2; ++each) pthread_join(threads[each], 0);
    })");
  bench.out("gcc -pthread helper.c -o helper; taskset -c $(taskset -cp $$ | grep -o '[0-9]*$') "
            "ts-record -o log ./helper");
  CHECK(std::stod(bench.figures(".speedup[0].expected")) > 1.5);
}

TEST_SUITE_END();
