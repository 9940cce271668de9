#include "tests/support/checks.hpp"

#include <climits>

#include <unistd.h>

using namespace tscope::testing;

TEST_SUITE_BEGIN("settings");

TEST_CASE("a bad value gives one line that names it, and the program runs traced") {
  for (const std::string setting : {"TSCOPE_EVENTS=sched,sprks",
                                    "TSCOPE_ENGINES=0",
                                    "TSCOPE_ENGINES=two",
                                    "TSCOPE_ENGINES=-1",
                                    "TSCOPE_ENGINES=99999999999999999999",
                                    "TSCOPE_PIN=yes",
                                    "TSCOPE_CLOCK=hpet",
                                    "TSCOPE_BUFFER=4X",
                                    "TSCOPE_BUFFER=0",
                                    "TSCOPE_BUFFER=-4M",
                                    "TSCOPE_BUFFER=9T",
                                    "TSCOPE_BUFFER=nan",
                                    "TSCOPE_ON_FULL=block",
                                    "TSCOPE_MAX_SIZE=big",
                                    "TSCOPE_GRAIN=100",
                                    "TSCOPE_GRAIN=1s",
                                    "TSCOPE_SIGNALS=1",
                                    "TSCOPE_ENGINES=2 4",
                                    "TSCOPE_GRAIN=1,5ms",
                                    "TSCOPE_MAX_SIZE=1.500"}) {
    CAPTURE(setting);
    const traced_run run(scenario("fib", {"10"}), {setting});
    check_one_warning(run.result, {setting, "expected"});
    CHECK(run.result.out == "55\n");
    CHECK(run.log.count(id_of("conjunction_end")) == 88);
  }
}

TEST_CASE("values count in either case, and with spaces") {
  const traced_run run(scenario("fib", {"10"}),
                       {"TSCOPE_EVENTS= Sched; USER\r", "TSCOPE_ENGINES= 3 ", "TSCOPE_PIN=Off",
                        "TSCOPE_BUFFER=64 KB", "TSCOPE_GRAIN=OFF", "TSCOPE_MAX_SIZE=1.5 GiB",
                        "TSCOPE_CLOCK= ", "TSCOPE_ON_FULL=Wait\r", "TSCOPE_SAMPLE_HZ=Off"});
  CHECK(run.result.err == "");
  CHECK(run.log.engines() == 3);
  CHECK(run.log.count(id_of("context_run")) != 0);
  CHECK(run.log.count(id_of("conjunction_end")) == 0);
}

TEST_CASE("a value cannot steer the terminal") {
  const traced_run run(scenario("fib", {"3"}), {"TSCOPE_CLOCK=\x1b[2J\n\xc2\x9bx"});
  check_one_warning(run.result, {"TSCOPE_CLOCK=?[2J??x"});
}

TEST_CASE("an output that cannot be written gives one line, and the program runs") {
  const scratch folder;
  for (const auto& [path, cause] :
       {std::pair<std::string, std::string>{"missing/run.eventlog", "No such file or directory"},
        {folder.path(), "Is a directory"}}) {
    const outcome result = folder.run(scenario("fib", {"10"}), {"TSCOPE_OUTPUT=" + path});
    CHECK(result.status == 0);
    CHECK(result.out == "55\n");
    check_one_warning(result, {"TSCOPE_OUTPUT", path, cause});
  }
  CHECK(folder.logs().empty());
}

TEST_CASE("TSCOPE_OUTPUT expands pid, host and rank") {
  const scratch folder;
  child program(folder, scenario("numbers", {"1"}),
                {"TSCOPE_OUTPUT=%p-%h-%r-100%%.eventlog", "OMPI_COMM_WORLD_RANK=3"});
  std::array<char, HOST_NAME_MAX + 1> host{};
  gethostname(host.data(), host.size());
  const std::string expected = fmt::format("{}-{}-3-100%.eventlog", program.pid(), host.data());
  program.wait();
  CHECK(folder.logs() == strings{folder / expected});
}

TEST_CASE("a new run replaces the log of an earlier one") {
  const scratch folder;
  for (const int count : {50'000, 3, 2, 1}) {
    CHECK(folder.run(scenario("numbers", {std::to_string(count)})).err == "");
    REQUIRE(folder.logs().size() == 1);
    const loaded_log log(folder.logs()[0]);
    check_sound(log);
    CHECK(log.messages().size() == count);
  }
}

TEST_CASE("a FIFO gets the whole log, also from a reader that comes late") {
  const scratch folder;
  const outcome result =
      folder.shell(fmt::format("mkfifo pipe; (sleep 0.3; cat pipe > copy.eventlog) & "
                               "TSCOPE_OUTPUT=pipe {} numbers 50000; wait",
                               launched("tests/scenarios")));
  CHECK(result.err == "");
  const loaded_log log(folder / "copy.eventlog");
  check_sound(log);
  CHECK(log.messages() == numbers_below(50'000));
}

TEST_SUITE_END();
