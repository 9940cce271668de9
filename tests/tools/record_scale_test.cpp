// ts-record --as-cpus on real runtimes, and how ts-scale runs a program.
#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

/// More than any machine that runs the tests has.
constexpr unsigned many = 250;

void check_told(const workbench& bench, const std::string& command, unsigned cpus = many) {
  CAPTURE(command);
  CHECK(bench.lines(fmt::format("ts-record --as-cpus {} -o log -- {}", cpus, command)) ==
        strings{std::to_string(cpus)});
}

void check_told_when_built(const std::string& compiler, const std::string& file,
                           const std::string& text, const std::string& arguments = "") {
  if (skips_without(compiler.substr(0, compiler.find(' ')))) return;
  const workbench bench(text, file);
  bench.out(compiler + " >&2");
  for (const unsigned cpus : {1U, 70U}) check_told(bench, "./program " + arguments, cpus);
}

} // namespace

TEST_SUITE_BEGIN("ts-scale-runs");

TEST_CASE("commands and interpreters are told of the CPUs") {
  const workbench bench;
  for (const std::string command :
       {"env -u OMP_NUM_THREADS nproc", "getconf _NPROCESSORS_ONLN",
        "/usr/bin/python3 -c 'import os; print(len(os.sched_getaffinity(0)))'",
        "/usr/bin/python3 -c 'import os; print(os.cpu_count())'"})
    for (const unsigned cpus : {1U, many}) check_told(bench, command, cpus);
  CHECK(bench.figures(".as_cpus") == std::to_string(many));
  CHECK(contains(bench.out("ts-record --as-cpus 100 -o log -- ninja --help 2>&1 || true"),
                 "default=102"));
  for (const std::string wrong : {"0 true", "2000 true", "x true", "4 --pid 1"})
    CHECK(bench.sh("ts-record --as-cpus " + wrong).status == 2);
}

TEST_CASE("runtimes are told of the CPUs") {
  const std::string openmp =
      "#include <omp.h>\n#include <stdio.h>\nint main(void) {\n#pragma omp parallel\n#pragma omp "
      "single\nprintf(\"%d\\n\", omp_get_num_threads()); }";
  check_told_when_built("gcc -fopenmp a.c -o program", "a.c", openmp);
  check_told_when_built("clang -fopenmp a.c -o program", "a.c", openmp);
  check_told_when_built("g++ a.cpp -o program -ltbb", "a.cpp",
                        "#include <tbb/info.h>\n#include <cstdio>\nint main() { "
                        "std::printf(\"%d\\n\", tbb::info::default_concurrency()); }");
  check_told_when_built("ghc -threaded -rtsopts a.hs -o program", "a.hs",
                        "import Control.Concurrent\nmain = getNumCapabilities >>= print",
                        "+RTS -N");
}

TEST_CASE("a pin to a CPU that is not there succeeds, and a real count confines the program") {
  const workbench bench;
  check_told(bench, fmt::format("taskset -c {} getconf _NPROCESSORS_ONLN", many - 1));
  CHECK(bench
            .sh("ts-record --as-cpus 1 -o log -- grep -Ex 'Cpus_allowed_list:.[0-9]+' "
                "/proc/self/status")
            .status == 0);
  CHECK(bench.figures(".cpus") == "1");
}

TEST_CASE("a team that the program keeps small on this many CPUs does not grow in the forecast") {
  const workbench bench("int main(void) {\n#pragma omp parallel for num_threads(1)\nfor (long at = "
                        "0; at < 100000000; ++at) __asm__ volatile(\"\"); }",
                        "a.c");
  CHECK(bench.lines("gcc -O1 -fopenmp a.c; ts-record --as-cpus 2 -o log ./a.out; "
                    "ts-stat --json --cores 2 log | jq '.speedup[0].high < 1.3'") ==
        strings{"true"});
}

TEST_CASE("each run gets its count, its preparation and its input") {
  const workbench bench("hello\n", "in");
  const outcome result =
      bench.sh(R"sh(cpu=$(sed -n 's/^Cpus_allowed_list:.\([0-9]*\).*/\1/p' /proc/self/status)
      taskset -c $cpu ts-scale --json --cores 3,9 --runs 2 --prepare 'echo -n "{cores} " >>seen' --input in \
        -o '100%p sweep' -- sh -c 'echo $0 $(nproc) $(cat) >>seen; echo noise; echo more >&2' 'j{cores}' |
        jq -c '[.speedup[] | .cores, .runs]')sh");
  CHECK(result.out == "[1,2,3,2,9,2]\n");
  CHECK(result.err == "ts-scale: running sh several times, on up to 1 core and as if on up to 9\n");
  const std::string round = "1 j1 1 hello\n3 j3 3 hello\n9 j9 9 hello\n";
  CHECK(read_file(bench / "seen") == round + round);
  CHECK(bench.lines("ls '100%p sweep'").size() == 6);
  bench.valid("100%p sweep/cores-9.run-2.eventlog");
}

TEST_CASE("a run that fails stops the sweep with its own message, and the earlier sweep stays") {
  const workbench bench;
  const std::string before = bench.out("ts-scale --cores 200 --runs 1 -o sweep true >&2; echo mine "
                                       ">sweep/notes; cksum sweep/*.eventlog");
  const outcome result = bench.sh("ts-scale --cores 200 --runs 1 -o sweep -- sh -c '[ {cores} != "
                                  "200 ] || { echo too many >&2; exit 7; }'");
  CHECK(result.status == 1);
  CHECK(contains(result.err, "\ntoo many\nts-scale: sh as if on 200 cores failed with status 7; "
                             "its log is sweep/unfinished/cores-200.run-1.eventlog"));
  CHECK(bench.out("cksum sweep/*.eventlog") == before);
  CHECK(contains(bench.sh("ts-scale --prepare 'echo no >&2; false' true").err,
                 "no\nts-scale: the command of --prepare failed with status 1"));
  CHECK(contains(bench.sh("ts-scale no-such-program").err, "no-such-program: not found"));
  CHECK(bench.lines("ts-scale --cores 1 --runs 1 -o sweep true >&2; ls sweep") ==
        strings{"cores-1.run-1.eventlog", "notes"});
}

TEST_CASE(
    "a run that is far too slow when told of more CPUs is ended, and a smaller one stands in") {
  const workbench bench;
  const std::string notes =
      bench.out("ts-scale --json --cores 199,200,201 --runs 1 -o sweep -- sh -c '[ {cores} -lt 200 "
                "] || { sleep 600 & echo $! >pid; wait; }' | jq -r '.notes[]'");
  CHECK(contains(notes, "When told of 200 CPUs it was too slow here"));
  CHECK(contains(notes, "from the run for 199."));
  CHECK(bench
            .sh("timeout 60 sh -c 'while grep -qs \"State:.[^Z]\" /proc/$(cat pid)/status; do "
                "sleep 0.05; done'")
            .status == 0);
  CHECK(bench.lines("ts-scale --json sweep | jq '.speedup[-1].cores'") == strings{"201"});
}

TEST_CASE("a signal ends the program too") {
  const workbench bench;
  CHECK(bench.lines(R"(ts-scale -- sh -c 'sleep 600 & echo $! >pid; wait' & scale=$!
      until [ -s pid ]; do sleep 0.02; done; kill $scale; wait $scale || echo $?
      timeout 60 sh -c 'while grep -qs "State:.[^Z]" /proc/$(cat pid)/status; do sleep 0.05; done')") ==
        strings{"143"});
}

TEST_CASE("a shared counter is told that it gets slower, and where" * real_timing()) {
  const workbench bench;
  const std::string text = bench.out("ts-scale --cores 8 -- collatz '{cores}' | tr -s ' \n' ' '");
  CHECK(contains(text, "It gets slower on more cores"));
  CHECK(contains(text, "without the contention for workers["));
}

TEST_SUITE_END();
