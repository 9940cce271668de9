#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

/// Context 1 exists, and engine 0's block is open.
log_builder started(bool is_ours = true) {
  log_builder log;
  if (is_ours) log.declare(1000, 4, "format_version");
  return log.declare(58, log_builder::variable).declare(59, 0).on(0).add(10, 0, be(4, 1));
}

std::string counters(std::uint64_t created) {
  return be(8, created) + std::string(48, '\0');
}
std::string thread(std::uint64_t task, std::uint64_t tid) {
  return be(8, task) + be(2, 0) + be(8, tid);
}

void check_finds(const log_builder& log, const std::string& rule, const std::string& text) {
  const outcome result = workbench(log.bytes()).sh("ts-check log");
  INFO(result.out, result.err);
  CHECK(result.status == 1);
  CHECK(lines_of(result.out).size() == 2);
  CHECK(lines_of(result.out).at(0).ends_with("[" + rule + "]"));
  CHECK_MESSAGE(contains(result.out, text), text);
}

} // namespace

TEST_SUITE_BEGIN("ts-check");

TEST_CASE("GHC may wake a thread that has just finished") {
  log_builder log = started(false);
  log.add_text(15, 29, be(4, 0) + "GHC-8.6.5")
      .add(20, 1, be(4, 1))
      .add(30, 2, stop(1, 5))
      .add(40, 8, be(4, 1) + be(2, 0));
  CHECK(workbench(log.bytes()).sh("ts-check log").status == 0);
}

TEST_CASE("a finding has its time, engine and offset") {
  const log_builder log = started().on(3).add(1'500'000'000, 10);
  const outcome result = workbench(log.bytes()).sh("ts-check log");
  CHECK(result.out ==
        fmt::format(
            "1.500000000 s, engine 3, byte {}: a GC ends that has not begun [engine-state]\nlog: "
            "invalid, with 1 finding: 2 events on 4 engines over 1.5 s\n",
            log.bytes().size() - 12));
  CHECK(workbench(started().bytes()).out("ts-check log") ==
        "log: valid: 1 events on 1 engine over 10 ns\n");
}

TEST_CASE("each check on contexts and engines can fail") {
  const std::string one = be(4, 1);
  check_finds(started().add(20, 0, one), "context-state", "created a second time");
  check_finds(started().add(20, 1, be(4, 2)).add(30, 2, stop(2)), "context-state",
              "context 2 runs, but has not been created");
  check_finds(started().add(20, 1, one).add(30, 2, stop(1, 5)).add(40, 4, one + be(2, 1)),
              "context-state", "has finished");
  check_finds(started().add(20, 2, stop(1)), "context-state", "is not running here");
  check_finds(started().add(20, 1, one).add(25, 8, one + be(2, 0)).add(30, 2, stop(1)),
              "context-state", "woken while it runs");
  check_finds(
      started().add(20, 1, one).add(9000, 2, stop(1)).on(1).add(5000, 1, one).add(6000, 2, stop(1)),
      "context-state", "has not stopped on engine 0");
  check_finds(
      started().add(15, 0, be(4, 2)).add(20, 1, one).add(30, 1, be(4, 2)).add(40, 2, stop(2)),
      "engine-state", "has not stopped here");
  check_finds(started().add(20, 9).add(30, 9).add(40, 10), "engine-state", "inside another");
  check_finds(started().add(20, 9).add(30, 1, one).add(40, 2, stop(1)), "engine-state",
              "during this engine's GC");
  check_finds(started().add(20, 1, one).add(30, 9).add(35, 10).add(40, 2, stop(1)), "engine-state",
              "begins while context 1 runs");
  check_finds(started().add(20, 45, be(2, 0)).add(30, 45, be(2, 0)), "engine-state",
              "created while it exists");
  check_finds(started().add(20, 46, be(2, 0)), "engine-state", "does not exist");
}

TEST_CASE("each check on sparks and causes can fail") {
  const std::string spark = be(8, 0) + be(4, 7);
  const std::string id = be(8, 5);
  check_finds(started().add(30, 103, spark).on(1).add(20, 39, be(2, 0) + be(4, 7)), "spark-state",
              "has not been created");
  check_finds(started().add(20, 103, spark).add(30, 38, be(4, 7)).add(40, 40, be(4, 7) + be(2, 0)),
              "spark-state", "taken already");
  check_finds(started(false).add(20, 39, be(2, 0)), "spark-state", "steals from itself");
  check_finds(started().add(20, 34, counters(5)).add(30, 34, counters(4)), "spark-state",
              "created sparks goes down");
  check_finds(started().add(20, 103, spark).on(1).add(20, 39, be(2, 0) + be(4, 7)), "cause-first",
              "very time of the spark's creation");
  check_finds(started().add(20, 100, id + be(4, 0)).add(30, 101, id).on(1).add(40, 102, id),
              "cause-first", "conjunction 0x5 has not been created, or has ended");
  check_finds(started().add(20, 104, id + be(4, 0)).add(40, 107, id).on(1).add(30, 105, id),
              "cause-first", "read before it is set");
  check_finds(started().add(20, 104, id + be(4, 0)).add(30, 107, id).add(40, 107, id), "work-state",
              "set a second time");
  check_finds(started().add(20, 100, id + be(4, 0)).add(30, 100, id + be(4, 0)), "work-state",
              "created again");
}

TEST_CASE("each rule of ThreadScope's can fail") {
  const std::string one = be(4, 1);
  check_finds(log_builder().declare(58, log_builder::variable).on(0).add(1, 35), "header",
              "without 59");
  check_finds(started().add(20, 1, one).add(30, 2, stop(1, 4)), "stop-status", "status 4");
  check_finds(started().add_text(20, 19, "\xff"), "text", "not UTF-8");
  check_finds(started().on(0xffff).add(20, 34, counters(0)), "no-engine",
              "spark_counters is outside");
  check_finds(log_builder().declare(0, 4), "no-events", "no event");
  check_finds(started().on(600).add(20, 35), "engine-count", "reach 600");
  check_finds(started().add(20, 1, one), "open-run", "never stops");
  check_finds(started().add(20, 15, one).add(20, 1, one).add(30, 2, stop(1)), "spark-context",
              "stops before it has run one");
  check_finds(started(false)
                  .on(1)
                  .add(1400, 1, one)
                  .add(5000, 2, stop(1))
                  .on(0)
                  .add(20, 1, one)
                  .add(1100, 2, stop(1)),
              "hand-off", "in the microsecond");
  check_finds(started().add(20, 55, thread(1, 50)).add(30, 55, thread(2, 50)), "thread",
              "thread 50 is created while it exists");
  check_finds(started().add(20, 57, be(8, 1)), "thread", "has not been created");
  check_finds(started()
                  .on(1)
                  .add(1400, 55, thread(1, 51))
                  .on(0)
                  .add(20, 55, thread(1, 50))
                  .add(1100, 57, be(8, 1)),
              "thread", "task 0x1 is created while it exists");
}

TEST_CASE("only the first findings are shown, unless all are asked for") {
  log_builder log = started();
  for (std::uint64_t time = 20; time < 100; ++time) log.add(time, 10);
  const workbench bench(log.bytes());
  CHECK(lines_of(bench.sh("ts-check log").out).size() == 51);
  CHECK(lines_of(bench.sh("ts-check --all log").out).size() == 81);
}

TEST_SUITE_END();
