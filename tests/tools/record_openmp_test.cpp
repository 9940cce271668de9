#include "tool_checks.hpp"

#include <utility>

using namespace tscope::testing;
using tscope::eventlog::stop_detail;

namespace {

/// tests/programs/openmp.c, as GCC and as Clang build it.
const strings& openmp_programs() {
  static const scratch folder;
  static const strings programs{built("tests/openmp"), folder / "by-clang"};
  if (!std::filesystem::exists(programs[1]))
    REQUIRE(folder
                .run({"clang", "-O2", "-g", "-fopenmp", "-o", programs[1],
                      source("tests/programs/openmp.c")})
                .status == 0);
  return programs;
}

/// Has `judge` see the log of each build on each number of threads, once that gave the usual
/// output.
template <class Judge>
void for_each_openmp_run(const std::string& mode, std::initializer_list<int> thread_counts,
                         Judge judge) {
  for (const std::string& program : openmp_programs()) {
    for (const int threads : thread_counts) {
      CAPTURE(program);
      CAPTURE(threads);
      const workbench bench;
      const std::string variables = fmt::format("OMP_NUM_THREADS={} ", threads);
      CHECK(bench.out(variables + "ts-record -o run " + program + " " + mode) ==
            bench.out(variables + program + " " + mode));
      judge(bench.valid("run"), static_cast<std::size_t>(threads));
    }
  }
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
    CHECK(log.events().size() < 200);
    // libomp's own locks may be contended too.
    strings lines;
    std::map<std::uint16_t, std::string> last_site;
    for (const event& each : log.events()) {
      if (each.kind == id_of("wait_site"))
        last_site[each.engine] = log.name(get<"wait_site", "site">(each));
      if (each.kind == id_of("context_stop") &&
          get<"context_stop", "detail">(each) == static_cast<unsigned>(stop_detail::lock) &&
          last_site[each.engine].starts_with("openmp.c"))
        lines.push_back(last_site[each.engine]);
    }
    CHECK(lines == strings{line_with("openmp.c", "/* contended */")});
  });
}

TEST_CASE("SIGKILL leaves every task in the log, and no file of libomp's") {
  const workbench bench;
  bench.sh("ts-record openmp killed");
  const loaded_log log = bench.valid("openmp.eventlog");
  CHECK(log.count(id_of("spark_create")) == 464);
  CHECK(!contains(bench.out("ls /dev/shm"),
                  fmt::format("_{}_", get<"pid", "pid">(log.all(id_of("pid")).at(0)))));
}

TEST_CASE("it says which runtime a program gets, and why") {
  const workbench bench;
  CHECK(contains(bench.sh("ts-record openmp tasks").err, "running it on LLVM's libomp"));
  bench.out("ts-record --keep-libgomp -o kept openmp tasks");
  CHECK(bench.valid("kept").count(id_of("spark_create")) == 0);

  write_file(
      bench / "picky.c",
      "#include <stdio.h>\nint acc_on_device(int);\nint main(void) {\n"
      "#pragma omp parallel num_threads(2)\nputs(acc_on_device(2) ? \"host\" : \"device\");\n}");
  const outcome result =
      bench.sh("gcc -fopenmp -o picky picky.c; ts-record -o picky.eventlog sh -c 'exec ./picky'");
  CHECK(result.out == "host\nhost\n");
  CHECK(contains(result.err, "picky needs acc_on_device@OACC_2.0"));
  const loaded_log log = bench.valid("picky.eventlog");
  CHECK(log.engines() == 2);
  CHECK(log.count(id_of("conjunction_begin")) == 0);
}

TEST_CASE("libgomp's binding of the first thread does not confine libomp") {
  const workbench bench;
  write_file(bench / "count.c", "#include <omp.h>\n#include <stdio.h>\nint main(void) { "
                                "printf(\"%d\\n\", omp_get_num_procs()); }");
  bench.out("gcc -fopenmp count.c");
  CHECK(bench.out("OMP_PROC_BIND=true ts-record ./a.out") == bench.out("./a.out"));
}

TEST_SUITE_END();
