// OpenMP's rarer constructs, on each runtime.
#include "tests/support/openmp_builds.hpp"
#include "tests/support/recording.hpp"

using namespace tscope::testing;
using tscope::eventlog::stop_detail;

namespace {

template <class Judge>
void for_each_edge_run(const std::string& mode, const std::string& expected, Judge judge) {
  for (const openmp_build& build : builds_of("openmp_edges")) {
    CAPTURE(mode);
    CAPTURE(build.path);
    const openmp_run run("OMP_CANCELLATION=true", build.path + " " + mode, expected + "\n");
    judge(run, build);
  }
}

std::size_t count_of(const openmp_run& run, std::uint16_t kind) {
  return run.log.count(kind);
}

bool has_site(const strings& sites, const std::string& text) {
  return std::ranges::count(sites, line_with("openmp_edges.c", text)) != 0;
}

} // namespace

TEST_SUITE_BEGIN("ts-record-openmp-edges");

TEST_CASE("what libomp gets wrong of libgomp's interface comes out right") {
  for (const auto& [mode, expected] : {std::pair{"counting-down", "500500"}, {"scan", "499500"}})
    for_each_edge_run(mode, expected, [](const openmp_run& run, const openmp_build&) {
      CHECK(count_of(run, id_of("conjunction_end")) == 1);
    });
  CHECK(openmp_run("", openmp_build_by("gcc", "openmp_edges") + " default-schedule").printed ==
        "2\n");
}

TEST_CASE("work that the program puts in a chain is all on the critical path") {
  for (const auto& [mode, expected, sparks] : {std::tuple{"exclusive", "4", 4U},
                                               {"depend-objects", "3", 3U},
                                               {"detached", "3", 3U},
                                               {"final", "4", 5U},
                                               {"target", "30", 4U},
                                               {"teams", "2", 0U}}) {
    for_each_edge_run(mode, expected,
                      [wanted = sparks](const openmp_run& run, const openmp_build&) {
                        CHECK(count_of(run, id_of("spark_create")) == wanted);
                        // More than three steps of 20 ms.
                        if (!skips_without_switches())
                          CHECK(run.figure(".span_ns >= 70e6") == "true");
                        CHECK(!contains(run.said, "lacks"));
                      });
  }
}

TEST_CASE("libomp's own regions, around teams and helper threads, are not the program's") {
  for_each_edge_run("target", "30", [](const openmp_run& run, const openmp_build&) {
    CHECK(count_of(run, id_of("conjunction_begin")) == 1);
  });
  for_each_edge_run("teams", "2", [](const openmp_run& run, const openmp_build& build) {
    // libgomp runs a league's teams in turn, on one thread.
    CHECK(count_of(run, id_of("conjunction_end")) == (build.is_on_libgomp ? 1 : 2));
  });
}

TEST_CASE("mutexinoutset on a task that is not deferred does not overrun libomp's array") {
  for_each_edge_run("exclusive-undeferred", "4000", [](const openmp_run& run, const openmp_build&) {
    CHECK(count_of(run, id_of("spark_create")) == 2000);
  });
}

TEST_CASE("regions and tasks after a hard pause are in the log") {
  for_each_edge_run("hard-pause", "3", [](const openmp_run& run, const openmp_build&) {
    CHECK(count_of(run, id_of("conjunction_end")) == 3);
    CHECK(count_of(run, id_of("spark_create")) == 3);
  });
}

TEST_CASE("taskloops and task reductions") {
  for_each_edge_run("taskloops", "7166", [](const openmp_run& run, const openmp_build& build) {
    CHECK(count_of(run, id_of("spark_create")) == 8);
    CHECK(count_of(run, id_of("spark_run")) + count_of(run, id_of("spark_steal")) == 8);
    if (build.is_on_libgomp)
      CHECK(run.log.name(get<"spark_site", "site">(run.log.all(id_of("spark_site")).at(0))) ==
            line_with("openmp_edges.c", "/* five tasks */"));
  });
  for_each_edge_run("long-taskloop", "499500", [](const openmp_run& run, const openmp_build&) {
    // libomp adds tasks that split the loop.
    CHECK(count_of(run, id_of("spark_create")) >= 1000);
    CHECK(count_of(run, id_of("spark_fizzle")) == 0);
  });
  for_each_edge_run("task-reductions", "42", [](const openmp_run& run, const openmp_build&) {
    CHECK(count_of(run, id_of("spark_create")) == 6);
  });
}

TEST_CASE("a cancelled task stays cancelled, and its spark fizzles") {
  for_each_edge_run("cancelled", "0", [](const openmp_run& run, const openmp_build&) {
    CHECK(count_of(run, id_of("spark_create")) == count_of(run, id_of("spark_fizzle")) + 1);
  });
}

TEST_CASE("critical sections, barriers and ordered blocks are waits, each with its line") {
  for_each_edge_run("waits", "15", [](const openmp_run& run, const openmp_build&) {
    const strings locks = sites_of_waits(run.log, stop_detail::lock);
    CHECK(has_site(locks, "/* unnamed */"));
    CHECK(has_site(locks, "critical(named)"));
    CHECK(locks.size() >= 4);
    CHECK(has_site(sites_of_waits(run.log, stop_detail::barrier), "/* a barrier */"));
  });
}

TEST_CASE("a wait that ends a region's code is shown, though its call is a jump") {
  for_each_edge_run("sleep", "0", [](const openmp_run& run, const openmp_build&) {
    CHECK(std::ranges::count(run.log.all(id_of("context_stop")),
                             static_cast<unsigned>(tscope::eventlog::stop_status::sleep),
                             get<"context_stop", "status">) == 2);
  });
}

TEST_CASE("waits that cannot be seen are said to be missing, by ts-stat too") {
  for_each_edge_run("doacross", "4950", [](const openmp_run& run, const openmp_build&) {
    CHECK(contains(run.said, "lacks the waits of loops with ordered(n)"));
    CHECK(run.figure(".span_is") == "approximate");
    CHECK(contains(run.bench.out("ts-stat run"), "ordered(n)"));
  });
}

TEST_CASE("a task's data is copied as often as untraced, and keeps its alignment") {
  const workbench bench;
  bench.out("g++ -O1 -fopenmp " + source("tests/programs/openmp_copies.cpp"));
  const openmp_run run("", bench / "a.out");
  CHECK(run.printed == "3556 504 0 0\n");
  CHECK(run.log.count(id_of("spark_create")) == 504);
}

TEST_CASE("Fortran") {
  if (skips_without("gfortran")) return;
  const workbench bench;
  write_file(bench / "waiter.c", "static struct waiter other;\n"
                                 "void announce(void) { announce_wait(&other); }\n"
                                 "void await_other(void) { await_spinner(&other); }\n");
  bench.out(fmt::format("gcc -c -D_GNU_SOURCE -include {0}/waiter.h waiter.c;"
                        "gfortran -O1 -g -fopenmp {0}/openmp.f90 waiter.o",
                        source("tests/programs")));
  const openmp_run run("", bench / "a.out");
  CHECK(run.printed == "123\n");
  CHECK(run.log.count(id_of("spark_create")) == 3);
  CHECK(sites_of_waits(run.log, stop_detail::lock) ==
        strings{line_with("openmp.f90", "contended")});
}

TEST_SUITE_END();
