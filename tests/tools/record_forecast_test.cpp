// OpenMP's loops and the forecast, in real runs. Their work is CPU time, which a busy machine does
// not change.
#include "tests/support/openmp_builds.hpp"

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

TEST_CASE("a loop is limited to its iterations, and a team to its sections") {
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

TEST_CASE("a skewed static loop is uneven, and single is blamed only where there is one") {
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

TEST_CASE("a critical section, or a size that the program chose, limits a team") {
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

TEST_CASE("a what-if takes a function or a thread, and the hottest function may gain nothing") {
  const workbench bench;
  bench.out("TSCOPE_SAMPLE_HZ=1000 ts-record --sample -o log what-ifs phases 100");
  const auto gain_from = [&](const std::string& change) {
    return std::stod(bench.figures(".what_if.speedup[0].expected / .speedup[0].expected",
                                   "--cores 2 --what-if " + change + " log"));
  };
  CHECK(gain_from("target=2") < 1.08);
  CHECK(gain_from("short=2") < 1.08);
  CHECK(gain_from("long=2") > 1.15);
  CHECK(gain_from("prepare=4") > 1.15);
  CHECK(bench.figures(".what_if.faster[].kind", "--what-if target=2 --what-if long=2 log") ==
        "function thread");
  CHECK(contains(bench.sh("ts-stat --what-if nothing=2 log").err, "nor such a thread or function"));

  bench.out("ts-record --sample -o log thread-shapes one-lock");
  CHECK(bench.figures(R"([.repairs[] | select(.gain > 1.7).kind] | sort[])") == "function lock");
}

TEST_CASE("--compare lists the work that grew, and says what that suggests") {
  const workbench bench;
  bench.out("ts-record --sample -o one what-ifs spinning-1 300; ts-record --sample -o two what-ifs "
            "spinning-2 300");
  for (const std::string order : {"one two", "two one"})
    CHECK(bench.figures(".growth | .suggests, .parts[0].name", "--compare " + order)
              .ends_with("spin_until"));
  CHECK(contains(bench.out("ts-stat --compare one two"), "looks like spinning"));
  CHECK(bench.figures(".growth", "--compare one one") == "null");
}

TEST_CASE("a helper that waits for the whole run holds nothing up in replay") {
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
