#include "tests/support/checks.hpp"

#include <csignal>
#include <thread>

using namespace tscope::testing;

namespace {

struct way_to_end {
  std::string name;
  int signal; ///< that the process dies of, or 0 for exit status 7
  std::string marker;
};

void check_ending(const way_to_end& way, const std::string& place) {
  CAPTURE(way.name);
  CAPTURE(place);
  const scratch folder;
  child program(folder, scenario("ending", {way.name, place}));
  if (way.name == "signal") {
    program.await_output("ready");
    program.send(way.signal);
  }
  const outcome result = program.wait();
  CHECK(result.signal == way.signal);
  if (way.signal == 0) CHECK(result.status == 7);
  CHECK(!contains(result.err, "tscope:"));

  const loaded_log log(folder / "scenarios.eventlog");
  check_valid(log);
  CHECK(log.messages() == numbers_below(3000));
  CHECK(log.ending() == "log ends: " + way.marker);
  if (place == "conjunct" && way.name == "segv") check_opens_in_threadscope(log.path());
}

void check_ending(const way_to_end& way) {
  for (const std::string place : {"main", "thread", "conjunct"}) check_ending(way, place);
}

} // namespace

TEST_SUITE_BEGIN("endings");

TEST_CASE("exit and quick_exit lose nothing, from any thread") {
  check_ending({"exit", 0, "exit"});
  check_ending({"quick_exit", 0, "quick_exit"});
}

TEST_CASE("abort and an uncaught exception lose nothing") {
  check_ending({"abort", SIGABRT, "SIGABRT"});
  check_ending({"exception", SIGABRT, "SIGABRT after an exception"});
}

TEST_CASE("a fault loses nothing, also when the stack overflows") {
  check_ending({"segv", SIGSEGV, "SIGSEGV"});
  check_ending({"overflow", SIGSEGV, "SIGSEGV"});
  check_ending({"bus", SIGBUS, "SIGBUS"});
  check_ending({"in_event", SIGSEGV, "SIGSEGV"}, "main");
}

TEST_CASE("SIGINT and SIGTERM lose nothing") {
  check_ending({"signal", SIGINT, "SIGINT"});
  check_ending({"signal", SIGTERM, "SIGTERM"});
}

TEST_CASE("the program's own handler or disposition stays in force") {
  for (const std::string when : {"before", "after", "chained", "ignored"}) {
    CAPTURE(when);
    const traced_run run(scenario("own_handler", {when}));
    CHECK(run.log.messages() == numbers_below(2));
    CHECK(run.log.ending() == "log ends: exit");
  }
}

TEST_CASE("a handler of the program's can finish the log") {
  const traced_run run(scenario("handler_finishes_log"));
  check_valid(run.log);
  CHECK(run.log.messages() == numbers_below(3000));
  CHECK(run.log.ending() == "log ends: the runtime crashed");
}

TEST_CASE("TSCOPE_SIGNALS=off leaves signals alone") {
  CHECK(traced_run(scenario("count_our_handlers")).result.out == "handled stack\n");
  CHECK(traced_run(scenario("count_our_handlers"), {"TSCOPE_SIGNALS=off"}).result.out ==
        "untouched untouched\n");
}

TEST_CASE("after SIGKILL, a busy engine's run reaches the last flush") {
  const scratch folder;
  child program(folder, scenario("busy_until_killed", {"quiet"}));
  program.await_output("ready");
  const auto stops_late = [](const loaded_log& log) {
    return log.count(id_of("context_stop")) == 1 &&
           log.all(id_of("context_stop"))[0].time > 300'000'000;
  };
  wait_until("the run lasts 300 ms", [&] {
    // The log may change under a reader.
    write_file(folder / "copy", read_file(folder / "scenarios.eventlog"));
    return stops_late(loaded_log(folder / "copy"));
  });
  program.send(SIGKILL);
  program.wait();

  const loaded_log log(folder / "scenarios.eventlog");
  check_valid(log);
  CHECK(stops_late(log));
  CHECK(log.messages() == numbers_below(1000));
  CHECK(log.count(id_of("log_unfinished")) == 1);
  check_opens_in_threadscope(log.path());
}

TEST_CASE("SIGKILL in the middle of a write leaves a whole log") {
  for (int round = 0; round < 12; ++round) {
    const scratch folder;
    child program(folder, scenario("busy_until_killed", {"burst"}));
    program.await_output("ready");
    // Any nap would outlast the write.
    while (std::filesystem::file_size(folder / "scenarios.eventlog") < 1'500'000)
      std::this_thread::yield();
    program.send(SIGKILL);
    program.wait();
    const loaded_log log(folder / "scenarios.eventlog");
    check_sound(log);
    if (round == 0) check_valid(log);
  }
}

TEST_CASE("after SIGKILL, no engine's events lack their causes on another") {
  for (unsigned round = 0; round < 8; ++round) {
    const scratch folder;
    child program(folder, scenario("busy_until_killed", {"futures"}));
    program.await_output("ready");
    while (std::filesystem::file_size(folder / "scenarios.eventlog") < (8 + round) * 1'000'000U)
      std::this_thread::yield();
    program.send(SIGKILL);
    program.wait();
    CHECK(folder.run({built("tools/ts-check"), "scenarios.eventlog"}).status == 0);
  }
}

TEST_CASE("a main that calls pthread_exit still ends") {
  const traced_run run(scenario("main_thread_exits", {"2"}));
  check_valid(run.log);
  CHECK(run.log.messages() == strings{"0", "1", "last"});
  CHECK(run.log.ending() == "log ends: exit");
  CHECK(run.result.out == "buffered output survives\n");
}

TEST_SUITE_END();
