// What ts-scale makes of a sweep, from logs with exact times.
#include "tests/support/scripted_sweep.hpp"

using namespace tscope::testing;
using tscope::eventlog::sample_use;

namespace {

std::string swept(const workbench& bench, const std::string& filter,
                  const std::string& arguments = "sweep") {
  return bench
      .lines("ts-scale --json " + arguments + " | jq -r '[" + filter +
             "] | map(tostring) | join(\" \")'")
      .at(0);
}

double at_cores(const workbench& bench, unsigned cores, const std::string& filter = ".expected") {
  return std::stod(
      swept(bench, fmt::format(".speedup[] | select(.cores == {}) | {}", cores, filter)));
}

auto near(double value) {
  return doctest::Approx(value).epsilon(0.02).scale(0);
}

void check_losses_add_up(const workbench& bench) {
  CHECK(swept(bench, ".speedup | map(.cores - (.measured // .expected) - ([.losses[].speedup_lost] "
                     "| add // 0) | fabs) | max < 0.001") == "true");
  CHECK(swept(bench, ".speedup | all(.low <= (.measured // .expected) and (.measured // .expected) "
                     "<= .high)") == "true");
}

/// On more than one core, the work takes `slower` times as long, and its samples show `use`.
scripted_job slowed_by(unsigned slower,
                       const std::function<scripted_threads::thread::doing(unsigned)>& use) {
  return {.serial = 0,
          .work =
              [=](scripted_threads::thread& self, unsigned index, unsigned threads,
                  unsigned milliseconds) {
                if (threads == 1)
                  self.run("count", milliseconds);
                else
                  self.run_doing("count", milliseconds, use(index));
              },
          .slower_on_more = slower};
}

} // namespace

TEST_SUITE_BEGIN("ts-scale");

TEST_CASE("serial code gives Amdahl's curve, and is named as the loss") {
  const workbench bench;
  write_sweep(bench, "sweep", {.serial = 80});
  CHECK(swept(bench, ".speedup[] | .cores, .measured != null") == "1 true 2 true 4 false 16 false");
  CHECK(at_cores(bench, 2, ".measured") == near(720.0 / 400));
  CHECK(at_cores(bench, 4) == near(720.0 / 240));
  CHECK(at_cores(bench, 16) == near(720.0 / 120));
  CHECK(at_cores(bench, 16, ".losses[0].speedup_lost") == near(10));
  CHECK(swept(bench, ".speedup[-1].losses[0] | .kind, .name") == "serial load");
  CHECK(swept(bench, ".cores_of_repairs, .repairs[0].name") == "16 load");
  CHECK(swept(bench, ".cores_of_repairs, .repairs[0].name", "--cores 2 sweep") == "2 solve");
  check_losses_add_up(bench);
  const std::string text = bench.out("ts-scale sweep | tr -s ' '");
  CHECK(contains(text, "2 measured 1.80"));
  CHECK(contains(text, "16 forecast ~6.00"));
  CHECK(contains(text, "10.0 serial code: load"));
}

TEST_CASE("a job that only its first run had to do is told of --prepare") {
  const workbench bench;
  write_sweep(bench, "sweep", {});
  CHECK(!contains(swept(bench, ".verdict"), "--prepare"));
  for (const std::string later : {"1.run-1", "1.run-2", "1.run-3", "2.run-2", "2.run-3"})
    write_file(bench / ("sweep/cores-" + later + ".eventlog"),
               log_of({.serial = 8, .parallel = 8}, later.starts_with('1') ? 1 : 2));
  CHECK(contains(swept(bench, ".verdict"), "did only 2.2% of the first one's work"));
}

TEST_CASE("each kind of waiting is its own loss") {
  using thread = scripted_threads::thread;
  const auto main_loss = [](const scripted_job& job) {
    const workbench bench;
    write_sweep(bench, "sweep", job);
    check_losses_add_up(bench);
    return swept(bench, ".speedup[-1].losses[0] | .kind, .name");
  };
  CHECK(main_loss({.serial = 0, .most_threads = 3}) == "imbalance solve");
  CHECK(main_loss({.serial = 0, .input = 200}) == "io load.c:7");
  CHECK(
      main_loss({.serial = 0, .work = [](thread& self, unsigned, unsigned, unsigned milliseconds) {
                   self.run("solve", milliseconds - 1);
                   self.run_locked("table.c:9", "insert", 1);
                 }}) == "lock table.c:9");
}

TEST_CASE("one shared counter gets slower, and is named with what it costs") {
  const workbench bench;
  write_sweep(bench, "sweep", slowed_by(4, [](unsigned) -> scripted_threads::thread::doing {
                return {sample_use::atomic, 0x1000, "hits", tscope::eventlog::storage_kind::global};
              }));
  CHECK(at_cores(bench, 2, ".measured") == near(0.5));
  CHECK(at_cores(bench, 16, ".high") == near(0.5));
  CHECK(at_cores(bench, 16) == near(0.5 * 0.5 / (15.0 / 16)));
  CHECK(swept(bench, ".speedup[-1].losses[0] | .kind, .name") ==
        "grown_work contention for hits in count (count.c:1)");
  CHECK(swept(bench, ".findings[0].kind, .repairs[0].kind, (.repairs | length)") ==
        "shared_line contention 1");
  CHECK(swept(bench, ".verdict").starts_with("It gets slower on more cores: 0.50 x on 2 cores"));
  check_losses_add_up(bench);
}

TEST_CASE(
    "contention that no sample shows is inferred from a slowdown that nothing else explains") {
  const workbench bench;
  write_sweep(bench, "sweep", {.serial = 0, .slower_on_more = 4});
  CHECK(at_cores(bench, 16) < 0.5);
  CHECK(swept(bench, ".repairs[0].name") == "a cache line in solve, by inference");
}

TEST_CASE("counters in an array contend only with those on their own line") {
  const workbench bench;
  write_sweep(bench, "sweep", slowed_by(4, [](unsigned index) -> scripted_threads::thread::doing {
                return {sample_use::write, 0x1000 + 16 * index, "hits",
                        tscope::eventlog::storage_kind::global};
              }));
  CHECK(at_cores(bench, 16) == near(4 * at_cores(bench, 4)));
}

TEST_CASE("a loop that streams gets a range, down to no gain if the bandwidth has run out") {
  const workbench bench;
  write_sweep(
      bench, "sweep",
      slowed_by(2, [place = std::uint64_t{0}](unsigned) mutable -> scripted_threads::thread::doing {
        return {.use = sample_use::stream, .place = place += 1U << 24U, .step = 1U << 20U};
      }));
  CHECK(at_cores(bench, 16, ".low") < 1);
  CHECK(at_cores(bench, 16, ".high") == near(16));
  CHECK(swept(bench, ".speedup[-1].losses[0].name") == "memory's bandwidth in count");
  check_losses_add_up(bench);
}

TEST_CASE("work that differs only by the machine's noise has not grown") {
  const workbench bench;
  write_sweep(bench, "sweep", {.serial = 0});
  write_file(bench / "sweep/cores-1.run-1.eventlog", log_of({.serial = 0, .parallel = 624}, 1));
  CHECK(at_cores(bench, 16) == near(16));
  write_file(bench / "sweep/cores-1.run-1.eventlog", log_of({.serial = 0, .parallel = 320}, 1));
  CHECK(at_cores(bench, 16) == near(8));
  CHECK(swept(bench, ".speedup[-1].losses[0] | .kind, .name") == "grown_work solve");
}

TEST_CASE(
    "a pool's work is shared fairly where the kernel shared it, and not where the program did") {
  const auto expected_for = [](bool is_by_kernel) {
    // The first two threads get twice the work of the others: all along, or at the end.
    std::vector<unsigned> turns;
    for (unsigned round = 0; round < 10; ++round) {
      for (unsigned each = 0; each < 16; ++each) turns.push_back(each);
      if (is_by_kernel) turns.insert(turns.end() - 8, {0, 1});
    }
    for (unsigned round = 0; round < 10 && !is_by_kernel; ++round)
      turns.insert(turns.end(), {0, 1});
    return std::stod(workbench(log_of({.serial = 0}, 16, turns))
                         .figures(".speedup[0].expected", "--cores 16 log"));
  };
  CHECK(expected_for(true) > 13.5);
  CHECK(expected_for(false) == near(9));
}

TEST_CASE(
    "a wait that timed out only because the CPUs were too few does not last in the forecast") {
  scripted_threads script;
  script.cpus = 2;
  script.as_cpus = 16;
  auto& main = script.add("main");
  main.time_out(300, "pool.c:9");
  main.run("report", 30);
  for (unsigned each = 0; each < 8; ++each) {
    auto& worker = script.add("worker");
    worker.stay_preempted_until(each / 2 * 100);
    worker.run("solve", 100);
    if (each == 7) main.wait_for(worker, "pool.c:9");
  }
  const workbench bench(script.bytes());
  CHECK(std::stod(bench.figures(".speedup[0].expected", "--cores 16 log")) == near(8.3));
  CHECK(std::stod(bench.figures(".speedup[0].low", "--cores 16 log")) == near(830.0 / 330));
}

TEST_CASE("a log says how many CPUs it was told of, and speaks for no more") {
  const workbench bench(log_of({.serial = 0}, 16));
  CHECK(bench.figures(".as_cpus, (.speedup[] | .expected != null), (.findings | length)",
                      "--cores 16,64 log") == "16 true false 0");
  CHECK(contains(bench.out("ts-stat log"), "2 CPUs, told that there were 16."));
  write_file(bench / "log", log_of({.serial = 0, .most_threads = 4}, 16));
  CHECK(std::stod(bench.figures(".speedup[0].expected", "--cores 64 log")) == near(4));
  CHECK(
      bench.figures(".forecast.conclusion")
          .starts_with("It was told of 16 CPUs. The limit on more than 4 cores is having only 4"));
  write_sweep(bench, "sweep", {.most_threads = 1});
  CHECK(contains(swept(bench, ".notes[]"), "It starts no more threads when told of 16 CPUs"));
}

TEST_CASE("a check fails with status 4, and says why") {
  const workbench bench;
  write_sweep(bench, "old", {.serial = 10});
  write_sweep(bench, "same", {.serial = 11});
  write_sweep(bench, "worse", {.serial = 40});
  write_sweep(bench, "faster", {.serial = 10, .parallel = 256});
  CHECK(bench.sh("ts-scale --at-least 16=12 --at-least '4 = 3.5x' old").status == 0);
  const outcome too_low = bench.sh("ts-scale --json --at-least 16=12 worse");
  CHECK(too_low.status == 4);
  CHECK(contains(too_low.err,
                 "on 16 cores is 8.50, and not 12. The greatest loss is serial code: load."));

  for (const std::string fine : {"same", "faster"})
    CHECK(bench.sh("ts-scale --against old " + fine).status == 0);
  CHECK(bench.sh("ts-scale --against worse old").status == 0);
  const outcome fell = bench.sh(
      "ts-scale --against old worse >out || status=$?; tr -s ' \n' ' ' <out; exit $status");
  CAPTURE(fell.out);
  CHECK(fell.status == 4);
  CHECK(contains(fell.out, "from 13.0 to 8.50. The loss that rose most is serial code: load."));
  CHECK(contains(fell.out, "CPU time in the function load 10 ms 40 ms +300.0%"));
  CHECK(!contains(fell.out, "CPU time in the function solve"));
  CHECK(swept(bench, ".against.speedup[-1].exceeds_noise, .checks[0].has_passed",
              "--against old same") == "false true");
}

TEST_CASE("ts-stat --compare gives the same rows, and none that mean nothing for threads") {
  const workbench bench(log_of({.serial = 10}, 2), "before");
  write_file(bench / "after", log_of({.serial = 80}, 2));
  const std::string text = bench.out("ts-stat --compare after before | tr -s ' '");
  CHECK(contains(text, "Lost to serial code: load 10 ms 80 ms"));
  CHECK(contains(text, "CPU time in the function load 10 ms 80 ms"));
  for (const char* absent : {"Sparks", "Engines", "Time idle"}) CHECK(!contains(text, absent));
}

TEST_CASE("what is no sweep, or cannot be asked of one, is refused") {
  const workbench bench;
  write_sweep(bench, "sweep", {});
  for (const std::string wrong :
       {"", "--at-least 16 sweep", "--at-least 1=1 sweep", "--at-least 8=2 sweep", "--runs 2 sweep",
        "--cores 0 true", "--cores 300 true", "--runs 0 true", "--against sweep -o sweep/ true",
        "--input . true"}) {
    CAPTURE(wrong);
    CHECK(bench.sh("ts-scale " + wrong).status == 2);
  }
  CHECK(contains(bench.sh("mkdir empty; ts-scale ./empty").err, "is no sweep of ts-scale"));
  CHECK(contains(bench.sh("ts-scale --against absent true").err, "absent: No such file"));
  CHECK(bench.sh("truncate -s -40 sweep/cores-4.run-1.eventlog; ts-scale sweep").status == 3);
}

TEST_CASE("a name from the log stays text in the sweep's page") {
  const workbench bench;
  write_sweep(bench, "sweep", {.serial_function = "<img src=x>\033[2J"});
  for (const std::string command : {"ts-scale sweep", "ts-report -o - sweep"})
    CHECK(!contains(bench.out(command), "\033"));
  const std::string page = bench.out("ts-report -o - sweep");
  CHECK(!contains(page, "<img src=x"));
  CHECK(contains(page, "&#60;img src=x&#62;"));
}

TEST_SUITE_END();
