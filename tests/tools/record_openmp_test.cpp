#include "tests/support/openmp_builds.hpp"
#include "tests/support/recording.hpp"

#include <utility>

using namespace tscope::testing;
using tscope::eventlog::stop_detail;

namespace {

/// Has `judge` see the log of each build on each number of threads, once that gave the usual
/// output.
template <class Judge>
void for_each_openmp_run(const std::string& mode, std::initializer_list<int> thread_counts,
                         Judge judge) {
  for (const openmp_build& build : builds_of("openmp")) {
    for (const int threads : thread_counts) {
      CAPTURE(build.path);
      CAPTURE(threads);
      const openmp_run run(fmt::format("OMP_NUM_THREADS={}", threads), build.path + " " + mode);
      judge(run.log, static_cast<std::size_t>(threads));
    }
  }
}

/// Every task of the chain is on the critical path, however long each took.
void check_chain_is_critical(const openmp_run& chain) {
  CHECK(chain.figure(".critical_path[0].site") == line_with("openmp.c", "/* a link */"));
  CHECK(
      chain.figure(
          R"((.sites[] | select(.kind == "task") | .own_work_ns) as $all | .critical_path[0].time_ns > 0.9 * $all)") ==
      "true");
}

openmp_run serial_run_with_spinning(const openmp_build& build) {
  return {"OMP_NUM_THREADS=2 OMP_WAIT_POLICY=active", build.path + " serial", "0\n"};
}

} // namespace

TEST_SUITE_BEGIN("ts-record-openmp");

TEST_CASE("a region is a conjunction and a task a spark, each with its line") {
  for_each_openmp_run("tasks", {1, 4}, [](const loaded_log& log, std::size_t threads) {
    CHECK(log.engines() == threads);
    CHECK(log.count(id_of("conjunction_end")) == 1);
    CHECK(log.name(get<"conjunction_begin", "site">(log.all(id_of("conjunction_begin")).at(0))) ==
          line_with("openmp.c", "the region of tasks"));
    CHECK(log.name(get<"spark_site", "site">(log.all(id_of("spark_site")).at(0))) ==
          line_with("openmp.c", "the first task"));
    CHECK(log.count(id_of("spark_create")) == 464);
    CHECK(log.count(id_of("spark_run")) + log.count(id_of("spark_steal")) == 464);
    CHECK(log.count(id_of("conjunct_end")) == 464 + threads);
    if (threads == 4) check_opens_in_threadscope(log.path());
  });
}

TEST_CASE("each construct has the line of its pragma") {
  strings expected;
  const strings lines = lines_of(read_file(source("tests/programs/openmp.c")));
  for (std::size_t index = 0; index < lines.size(); ++index)
    if (lines[index].ends_with("/* construct */"))
      expected.push_back(fmt::format("openmp.c:{}", index + 1));
  for_each_openmp_run("constructs", {2}, [&](const loaded_log& log, std::size_t /*threads*/) {
    strings sites;
    for (const event& each : log.all(id_of("conjunction_begin")))
      sites.push_back(log.name(get<"conjunction_begin", "site">(each)));
    sites.push_back(log.name(get<"spark_site", "site">(log.all(id_of("spark_site")).at(0))));
    CHECK(sites == expected);
  });
}

TEST_CASE("dependences are edges, whether or not they made a task wait") {
  for_each_openmp_run("dependences", {1, 3}, [](const loaded_log& log, std::size_t /*threads*/) {
    CHECK(log.count(id_of("spark_create")) == 40);
    CHECK(log.count(id_of("conjunction_end")) == 2);
    // Every task but the first follows another.
    CHECK(log.count(id_of("gate_pass")) >= 39);
  });
}

TEST_CASE("loops, barriers and nested regions") {
  for_each_openmp_run("loops", {1, 3}, [](const loaded_log& log, std::size_t threads) {
    // The outer region, one inside for each thread, and the taskloop's group.
    CHECK(log.count(id_of("conjunction_begin")) == threads + 2);
    CHECK(log.count(id_of("conjunction_end")) == threads + 2);
    CHECK(log.count(id_of("spark_create")) == 7);
    CHECK(std::cmp_greater_equal(stops_for(log, stop_detail::barrier), 4 * threads));
  });
}

TEST_CASE("between regions no worker runs, though it hears late that the barrier has ended") {
  for_each_openmp_run("serial", {2}, [](const loaded_log& log, std::size_t /*threads*/) {
    const auto begins = log.all(id_of("conjunction_begin"));
    const auto ends = log.all(id_of("conjunction_end"));
    REQUIRE(begins.size() == 3);
    for (const std::size_t next : {1U, 2U}) {
      CHECK(busy_time(log, 1, ends[next - 1].time, begins[next].time) == 0);
      CHECK(busy_time(log, 0, ends[next - 1].time, begins[next].time) ==
            begins[next].time - ends[next - 1].time);
    }
  });
}

TEST_CASE("only a lock that is held makes a wait, and a failed test does not") {
  for_each_openmp_run("locks", {2}, [](const loaded_log& log, std::size_t /*threads*/) {
    // Before the region, 300,000 free locks are taken. Inside it, the number of events depends on
    // how long the threads spin.
    const auto region = log.all(id_of("conjunction_begin")).at(0).time;
    CHECK(std::ranges::count_if(log.events(), [&](const event& each) {
            return each.engine == 0 && each.time < region;
          }) < 15);
    // libomp's own locks may be contended too.
    strings lines = sites_of_waits(log, stop_detail::lock);
    std::erase_if(lines, [](const std::string& each) { return !each.starts_with("openmp.c"); });
    CHECK(lines == strings{line_with("openmp.c", "/* contended */")});
  });
}

TEST_CASE("SIGKILL leaves every task in the log, and no file of libomp's") {
  for (const openmp_build& build : builds_of("openmp")) {
    const workbench bench;
    bench.sh("ts-record -o run " + build.path + " killed");
    const loaded_log log = bench.valid("run");
    CHECK(log.count(id_of("spark_create")) == 464);
    CHECK(!contains(bench.out("ls /dev/shm"),
                    fmt::format("_{}_", get<"pid", "pid">(log.all(id_of("pid")).at(0)))));
  }
}

TEST_CASE("tasks, taskwaits and dependences make the same chain on any number of threads") {
  for (const openmp_build& build : builds_of("openmp")) {
    for (const std::string threads : {"OMP_NUM_THREADS=1", "OMP_NUM_THREADS=3"}) {
      CAPTURE(build.path);
      CAPTURE(threads);
      const openmp_run tasks(threads, build.path + " tasks", "144\n");
      CHECK(tasks.figure(R"([.sites[] | select(.kind == "task") | .conjuncts.size.count] | add)") ==
            "464");
      CHECK(
          tasks.figure(
              R"(.elapsed_ns as $all | .sites | all(.conjuncts | .until_join_ns <= .size.count * $all))") ==
          "true");
      if (skips_without_switches()) continue;
      check_chain_is_critical(openmp_run(threads, build.path + " chain", "10\n"));
    }
  }
}

TEST_CASE("the chain is the critical path without switch records too" * real_timing()) {
  for (const openmp_build& build : builds_of("openmp"))
    for (const std::string threads : {"1", "3"})
      check_chain_is_critical(
          openmp_run("TSCOPE_SWITCHES=off OMP_NUM_THREADS=" + threads, build.path + " chain"));
}

TEST_CASE("a worker that spins between regions does no work") {
  if (skips_without_switches()) return;
  for (const openmp_build& build : builds_of("openmp")) {
    CAPTURE(build.path);
    CHECK(serial_run_with_spinning(build).figure(".cpu_time | .spinning_ns > 0") == "true");
  }
}

TEST_CASE("serial code between regions is found, though the workers spin through it" *
          real_timing()) {
  for (const openmp_build& build : builds_of("openmp"))
    CHECK(serial_run_with_spinning(build).figure(R"(any(.findings[]; .kind == "serial"))") ==
          "true");
}

TEST_CASE("locks and critical sections have holders") {
  for (const openmp_build& build : builds_of("openmp"))
    for (const std::string kind : {"critical", "named", "lock"}) {
      CAPTURE(build.path);
      CAPTURE(kind);
      const openmp_run run("", build.path + " held-" + kind, "0\n");
      // Five timed holds of 5 ms. libomp's own locks may be contended too.
      CHECK(run.figure(fmt::format(R"([.holds[] | select(.site == "{}").held_ns] | add > 2e7)",
                                   line_with("openmp.c", "/* held: " + kind))) == "true");
    }
}

TEST_SUITE_END();
