// The flight recorder.
#include "tests/support/tool_checks.hpp"

#include <csignal>

namespace ring_test {
namespace {

using namespace tscope::testing;

constexpr const char* small_ring = "TSCOPE_ON_FULL=overwrite TSCOPE_BUFFER=64K TSCOPE_OUTPUT=log ";

/// The last stretch of the scenario `ring`, with all that reaches into it.
void check_has_end_of_ring(const workbench& bench, const std::string& name) {
  const loaded_log log = bench.valid(name);
  const strings messages = log.messages();
  REQUIRE(messages.size() > 500);
  CHECK(messages.size() < 2000);
  CHECK(messages.back() == "last");
  for (std::size_t index = 0; index + 1 < messages.size(); ++index)
    REQUIRE(messages[index] == std::to_string(50'001 - messages.size() + index));
  CHECK(log.count(id_of("excerpt")) == 1);
  CHECK(log.count(id_of("scope_reminder")) == 0);
  CHECK(log.texts(id_of("context_label")) == strings{"first", "sleeper"});
  CHECK(
      bench.lines("ts-dump --event scope_begin " + name + R"( | grep -v inner | cut -d'"' -f2)") ==
      strings{"server", "ends inside", "request", "query"});
}

TEST_SUITE_BEGIN("ring");

TEST_CASE("the last stretch is written at the end, with the labels and scopes that reach into it") {
  const workbench bench;
  bench.out(small_ring + std::string("scenarios ring exit"));
  check_has_end_of_ring(bench, "log");
  CHECK(loaded_log(bench / "log").ending() == "log ends: exit");
}

TEST_CASE("a crashed program's ring opens in ThreadScope") {
  const workbench bench;
  const std::string crash = "ASAN_OPTIONS=handle_segv=0 scenarios ring crash; true";
  CHECK(bench.sh(small_ring + crash).status == 128 + SIGSEGV);
  check_has_end_of_ring(bench, "log");
  CHECK(loaded_log(bench / "log").ending() == "log ends: SIGSEGV");
  check_opens_in_threadscope(bench / "log");
}

TEST_CASE("a snapshot is written while the program goes on, or else says why not") {
  const workbench bench;
  const outcome result = bench.sh(small_ring + std::string("scenarios ring snapshot"));
  CHECK(result.status == 0);
  check_one_warning(result, {"no/such/folder", "No such file"});
  check_has_end_of_ring(bench, "taken");
  check_has_end_of_ring(bench, "log.snapshot-1");
  CHECK(loaded_log(bench / "taken").ending() == "log ends: snapshot");
  CHECK(bench.valid("log").messages().back() == "49999");

  check_one_warning(traced_run(scenario("snapshot_without_ring")).result, {"overwrite"});
}

TEST_CASE("a snapshot in a pause ends where the pause began") {
  const workbench bench;
  bench.out(small_ring + std::string("scenarios snapshot_in_pause"));
  CHECK(busy_time(bench.valid("taken"), 0) == busy_time(bench.valid("log"), 0));
}

TEST_CASE("a ring that never fills gives the whole log") {
  const workbench bench;
  bench.out("TSCOPE_ON_FULL=overwrite TSCOPE_ENGINES=2 TSCOPE_OUTPUT=log scenarios fib 15");
  CHECK(bench.valid("log").count(id_of("conjunction_end")) == 986);
  bench.check_span_is_exact("log");
}

TEST_CASE("snapshots of engines that lap their rings meanwhile are valid") {
  const workbench bench;
  bench.out(small_ring + std::string("TSCOPE_ENGINES=3 scenarios busy_ring 8"));
  for (const std::string& name : numbers_below(8)) bench.valid(name);
  for (const std::string command :
       {"scenarios stress 3 3000 pausing", "scenarios random_calls 5", "scenarios every_event",
        "scenarios thread_churn 2000", "green-threads 3 16"}) {
    CAPTURE(command);
    bench.out(small_ring + command);
    check_valid(loaded_log(bench / "log"));
  }
}

TEST_CASE("ts-record --ring writes nothing but a snapshot on SIGUSR2, and the log after SIGKILL" *
          with_hooks()) {
  const workbench bench;
  child recording(bench, {built("tools/ts-record"), "--ring", "64K", "-o", "run.eventlog",
                          built("tests/scenarios"), "busy_until_killed", "flood"});
  recording.await_output("ready");
  for (const std::string name : {"run.snapshot-1.eventlog", "run.snapshot-2.eventlog"}) {
    recording.send(SIGUSR2);
    wait_until(name + " exists", [&] { return std::filesystem::exists(bench / name); });
    CHECK(bench.valid(name).ending() == "log ends: snapshot");
  }
  CHECK(std::filesystem::file_size(bench / "run.eventlog") == 0);
  const loaded_log snapshot(bench / "run.snapshot-1.eventlog");
  kill(static_cast<pid_t>(get<"pid", "pid">(snapshot.all(id_of("pid")).at(0))), SIGKILL);
  const outcome result = recording.wait();
  CHECK(result.signal == SIGKILL);
  CHECK(contains(result.err, "run.snapshot-2.eventlog"));
  CHECK(bench.valid("run.eventlog").ending() == "log ends: SIGKILL");
  CHECK(bench.sh("ts-record --ring 1K true").status == 2);
}

TEST_SUITE_END();

} // namespace
} // namespace ring_test
