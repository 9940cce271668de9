// For the machine of tests/support/boot-large-machine, as an ordinary user.
#include "tests/support/tool_checks.hpp"

#include <set>

#include <unistd.h>

using namespace tscope::testing;

namespace {

constexpr unsigned large_cpu_count = 64;

/// The CPUs that each engine may use.
strings engine_masks(const outcome& result) {
  strings found;
  for (const std::string& line : lines_of(result.out))
    if (line.starts_with("engine ")) found.push_back(line.substr(line.find(' ') + 1));
  return found;
}

std::size_t distinct_in(const strings& values) {
  return std::set(values.begin(), values.end()).size();
}

/// What the kernel says of each of these CPUs.
strings topology_of(const strings& cpus, const std::string& fact) {
  strings facts;
  for (const std::string& cpu : cpus)
    facts.push_back(read_file("/sys/devices/system/cpu/cpu" + cpu + "/topology/" + fact));
  return facts;
}

} // namespace

TEST_SUITE_BEGIN("many-cpus");

TEST_CASE("the machine is what these tests are for") {
  CHECK(geteuid() != 0);
  CHECK(sysconf(_SC_NPROCESSORS_ONLN) == large_cpu_count);
  CHECK(read_file("/sys/devices/system/node/online") == "0-1\n");
  CHECK(read_file("/proc/sys/kernel/perf_event_paranoid") == "3\n");
  CHECK(read_file("/proc/self/cgroup").starts_with("0::/"));
}

TEST_CASE("the scheduler has an engine on each CPU, and its log is valid") {
  const traced_run pinned(scenario("engine_cpus"));
  const strings cpus = engine_masks(pinned.result);
  CHECK(distinct_in(cpus) == large_cpu_count);
  CHECK(distinct_in(topology_of(cpus, "physical_package_id")) == 2);
  check_sound(pinned.log);

  const traced_run run(scenario("fib", {"16"}));
  CHECK(run.result.out == "987\n");
  CHECK(run.log.engines() == large_cpu_count);
  CHECK(run.log.count(id_of("conjunction_end")) == 1596);
  check_sound(run.log);
}

TEST_CASE("a few engines get cores of their own, in one package") {
  const strings cpus =
      engine_masks(traced_run(scenario("engine_cpus"), {"TSCOPE_ENGINES=16"}).result);
  CHECK(distinct_in(topology_of(cpus, "thread_siblings_list")) == 16);
  CHECK(distinct_in(topology_of(cpus, "physical_package_id")) == 1);
}

TEST_CASE("a quota of two and a half CPUs gives three engines") {
  const traced_run run(
      {"sh", "-ec",
       "cd /sys/fs/cgroup/user; mkdir limited; echo 250000 100000 > limited/cpu.max;"
       "echo $$ > limited/cgroup.procs; cd - > /dev/null; exec $0 fib 10",
       built("tests/scenarios")});
  CHECK(run.log.engines() == 3);
}

TEST_CASE("the clock gets a spot check where the kernel trusts it, and otherwise a whole survey") {
  const traced_run trusted(scenario("fib", {"16"}), {"TSCOPE_CLOCK=tsc"});
  CHECK(trusted.log.texts(id_of("clock")).at(0) == "tsc");
  CHECK(trusted.log.count(id_of("cpu_offset")) == 14);
  check_sound(trusted.log);

  const traced_run surveyed({"unshare", "-rm", "sh", "-ec",
                             "mount -t tmpfs none /sys/devices/system/clocksource; exec $0 fib 16",
                             built("tests/scenarios")},
                            {"TSCOPE_CLOCK=tsc"});
  CHECK(surveyed.log.texts(id_of("clock")).at(0) == "tsc");
  CHECK(surveyed.log.count(id_of("cpu_offset")) == large_cpu_count);
  check_sound(surveyed.log);
}

TEST_CASE("without perf events, ts-record says so, and still names a slow function") {
  const workbench bench;
  const outcome result =
      bench.sh("env -u TSCOPE_SWITCHES ts-record --sample -o run slow-function 5000000");
  CHECK(result.out == "55000000\n");
  CHECK(contains(result.err, "perf_event_paranoid"));
  check_sound(loaded_log(bench / "run"));
  CHECK(bench.figures(".cpus", "run") == std::to_string(large_cpu_count));
  CHECK(contains(bench.out("ts-prof run"), "slow_function"));
}

TEST_CASE("it records a team with a thread for each CPU") {
  const workbench bench;
  bench.out("OMP_WAIT_POLICY=passive ts-record -o run openmp dependences");
  const loaded_log log(bench / "run");
  check_sound(log);
  CHECK(log.engines() == large_cpu_count);
  CHECK(log.count(id_of("spark_create")) == 40);
}

TEST_CASE("it records a tree, and a running process") {
  const workbench bench;
  bench.out("ts-record -o tree sh -c 'slow-function 1000000 | cat';"
            "slow-function 1000000000 & trap \"kill $!\" EXIT;"
            "until [ $(ls /proc/$!/task | wc -l) = 3 ]; do sleep 0.1; done;"
            "ts-record --pid $! --duration 1s -o attached");
  check_sound(loaded_log(bench / "tree"));
  CHECK(contains(bench.out("ts-stat --threads tree"), "slow-function"));
  const loaded_log attached(bench / "attached");
  check_sound(attached);
  CHECK(attached.count(id_of("context_create")) == 3);
}

TEST_CASE("it attaches to 500 threads, under a limit of 1,024 files") {
  const workbench bench;
  bench.out("fragile-host crowd & trap \"kill $!\" EXIT;"
            "until [ $(ls /proc/$!/task | wc -l) = 500 ]; do sleep 0.1; done;"
            "ulimit -n 1024; ts-record --pid $! --duration 3s -o crowd");
  check_sound(loaded_log(bench / "crowd"));
  CHECK(bench.figures(".threads | length", "crowd") == "500");
}

TEST_CASE("where perf events are allowed, an ordinary user loses no samples") {
  const workbench bench;
  // Root is waiting for this. It is the last test, since it cannot be undone.
  bench.out("echo > /run/allow-perf-events; until grep -qx 2 /proc/sys/kernel/perf_event_paranoid; "
            "do sleep 0.1; done;"
            "unset TSCOPE_SWITCHES; ts-record -o started slow-function 5000000;"
            "fragile-host crowd & trap \"kill $!\" EXIT;"
            "until [ $(ls /proc/$!/task | wc -l) = 500 ]; do sleep 0.1; done;"
            "ulimit -n 1024; ts-record --pid $! --duration 5s -o crowd");
  for (const auto& [name, function] : {std::pair{"started", "slow_function"}, {"crowd", "crowd"}}) {
    CAPTURE(name);
    const loaded_log log(bench / name);
    check_sound(log);
    CHECK(log.count(id_of("switches_lost")) == 0);
    CHECK(contains(bench.out(std::string("ts-prof --folded ") + name), function));
  }
  CHECK(bench.figures(".threads | length", "crowd") == "500");
}

TEST_SUITE_END();
