// oneTBB's tasks in an unchanged binary.
#include "tests/support/recording.hpp"

using namespace tscope::testing;

namespace {

bool skips_without_tbb() {
  return skips(!std::filesystem::exists(built("tests/tbb-tasks")), "oneTBB is not installed");
}

/// The run's start is left out, since it is serial and as long as the machine is slow.
double parallelism_of_tasks(const workbench& bench) {
  return std::stod(bench.figures(
      R"((.critical_path[] | select(.site == "serial").time_ns) as $serial | (.work_ns - $serial) / (.span_ns - $serial))"));
}

} // namespace

TEST_SUITE_BEGIN("ts-record-tbb");

TEST_CASE("each way to make oneTBB's tasks has its known parallelism") {
  if (skips_without_tbb() || skips_without_switches()) return;
  for (const auto& [shape, known] : std::map<std::string, double>{{"six-items", 6},
                                                                  {"one-long-item", 5},
                                                                  {"invoke", 8},
                                                                  {"two-rounds", 5},
                                                                  {"pipeline", 400.0 / 88},
                                                                  {"diamond", 2},
                                                                  {"throwing", 6}}) {
    INFO(shape);
    const workbench bench;
    CHECK(bench.out("ts-record -o log tbb-tasks " + shape) == bench.out("tbb-tasks " + shape));
    check_opens_in_threadscope(bench.valid("log").path());
    CHECK(parallelism_of_tasks(bench) == doctest::Approx(known).epsilon(0.1));
  }
}

TEST_CASE("a range that oneTBB would divide further on more threads limits no forecast") {
  if (skips_without_tbb() || skips_without_switches()) return;
  for (const std::string shape : {"many-items", "tiles", "reduction", "standard"}) {
    CAPTURE(shape);
    const workbench bench;
    bench.out("ts-record -o log tbb-tasks " + shape);
    CHECK(bench.valid("log").count(id_of("spark_create")) < 500);
    CHECK(parallelism_of_tasks(bench) > 256);
  }
}

TEST_CASE("oneTBB's tasks have the line that made them, and its idle workers do no work") {
  if (skips_without_tbb()) return;
  for (const auto& [shape, mark] :
       std::map<std::string, std::string>{{"six-items", "// six items"},
                                          {"two-rounds", "// a group's task"},
                                          {"standard", "// par"}}) {
    const workbench bench;
    bench.out("ts-record -o log tbb-tasks " + shape);
    CHECK(bench.figures(".sites | max_by(.own_work_ns).site") == line_with("tbb_tasks.cpp", mark));
    CHECK(bench.figures(R"(any(.caveats[]; contains("oneTBB")))") == "false");
    CHECK(stops_for(bench.valid("log"), tscope::eventlog::stop_detail::idle) > 0);
  }
}

TEST_CASE("a thread that spins beside a task group does no work") {
  if (skips_without_tbb()) return;
  const workbench bench;
  bench.out("ts-record -o log tbb-tasks chain");
  CHECK(std::stod(bench.figures(".work_ns")) == doctest::Approx(4.4e8).epsilon(0.15));
  CHECK(bench.figures(R"(any(.findings[]; .kind == "future_chain"))") == "true");
}

TEST_CASE("a pipeline's serial filter is no uneven loop") {
  if (skips_without_tbb()) return;
  const workbench bench;
  bench.out("ts-record -o log tbb-tasks slow-filter");
  CHECK(bench.figures(R"(any(.findings[]; .kind == "uneven"))") == "false");
  CHECK(parallelism_of_tasks(bench) < 1.2);
}

TEST_CASE("what a full arena runs for another thread is in none of its loops") {
  if (skips_without_tbb()) return;
  const workbench bench;
  bench.out("ts-record -o log tbb-tasks delegating");
  bench.valid("log");
  CHECK(bench.figures(
            R"([.sites[] | select(.site | test("tbb_tasks")).own_work_ns] | add < 3e7)") == "true");
}

TEST_CASE("groups that share a context are all joined by the outermost wait") {
  if (skips_without_tbb()) return;
  const workbench bench;
  CHECK(bench.out("ts-record -o log tbb-tasks shared-context") == "17\n");
  bench.valid("log");
  CHECK(parallelism_of_tasks(bench) == doctest::Approx(16).epsilon(0.15));
}

TEST_CASE("oneTBB's short tasks fold, and are all counted") {
  if (skips_without_tbb()) return;
  const workbench bench;
  CHECK(bench.out("TSCOPE_GRAIN=10ms ts-record -o log tbb-tasks fibonacci") == "196418\n");
  CHECK(bench.valid("log").events().size() < 200'000);
  CHECK(bench.figures("[.sites[].sparks] | max") == "317810");
}

TEST_CASE("a program that suspends tasks runs on, and its log says what it lacks") {
  if (skips_without_tbb()) return;
  const workbench bench;
  CHECK(bench.out("ts-record -o log tbb-tasks suspending") == "8\n");
  bench.valid("log");
  CHECK(contains(bench.figures(".caveats[]"), "task::suspend"));
}

TEST_CASE("the user's own collector for ITT still hears of every task") {
  if (skips_without_tbb()) return;
  const workbench bench;
  write_file(bench / "collector.c", R"(#include <stdio.h>
static _Atomic int entered, left;
void __itt_api_version(void) {}
void __itt_stack_callee_enter(void* caller) { ++entered; }
void __itt_stack_callee_leave(void* caller) { ++left; }
__attribute__((destructor)) static void report(void) { printf("%d %d\n", entered, left); }
)");
  bench.out("cc -shared -fPIC -Wl,-z,nodelete collector.c -o collector.so");
  CHECK(bench.out("INTEL_LIBITTNOTIFY64=$PWD/collector.so ts-record -o log tbb-tasks two-rounds") ==
        "10\n10 10\n");
  CHECK(bench.valid("log").count(id_of("spark_create")) == 10);
  CHECK(bench.out("ts-record -o log env | grep -c ITTNOTIFY || true") == "0\n");
}

TEST_CASE("a static oneTBB is said to be unseen") {
  const workbench bench;
  write_file(bench / "static.c", "#include <stdlib.h>\n"
                                 "int main(void) { return getenv(\"TBB_VERSION\") != 0; }\n");
  bench.out("cc static.c -o static && ts-record -o log ./static");
  CHECK(contains(bench.figures(".caveats[]"), "a oneTBB that is static"));
}

TEST_SUITE_END();
