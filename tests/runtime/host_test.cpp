#include "tests/support/checks.hpp"

#include <sstream>

using namespace tscope::testing;

namespace {

void check_exec_child(const std::string& parent) {
  CAPTURE(parent);
  const scratch folder;
  // The pipe stays open until the child too has ended.
  const outcome result =
      folder.shell(fmt::format("{} exec_child {} | cat", built("tests/scenarios"), parent),
                   {"TSCOPE_OUTPUT=run.eventlog"});
  CHECK(result.status == 0);
  CHECK(contains(result.out, "/dev/null"));
  CHECK(!contains(result.out, "eventlog"));
  REQUIRE(folder.logs().size() == 2);
  CHECK(loaded_log(folder.logs()[0]).messages() == strings{"child 0", "child 1"});
  CHECK(loaded_log(folder / "run.eventlog").messages() ==
        strings{"parent 0", "parent 1", "parent 2"});
  check_one_warning(result, {folder.logs()[0]});
}

} // namespace

TEST_SUITE_BEGIN("host");

TEST_CASE("a forked child writes a log of its own, or none if it logs nothing") {
  const scratch folder;
  const outcome result = folder.run(scenario("fork_while_logging"));
  REQUIRE(result.status == 0);
  CHECK(result.err == "");
  REQUIRE(folder.logs().size() == 4);
  for (const std::string& path : folder.logs()) {
    const loaded_log log(path);
    check_valid(log);
    if (path == folder / "scenarios.eventlog") {
      CHECK(log.messages() == numbers_below(6000));
      continue;
    }
    CHECK(path == folder / fmt::format("scenarios.{}.eventlog",
                                       get<"pid", "pid">(log.all(id_of("pid")).at(0))));
    CHECK(log.messages().size() == 2000);
    CHECK(log.engines() == 1);
    CHECK(log.name(get<"scope_begin", "site">(log.all(id_of("scope_begin")).at(0))) ==
          "in the child");
    CHECK(log.ending() == "log ends: exit");
  }
}

TEST_CASE("a forked child can use and destroy its parent's scheduler") {
  const scratch folder;
  CHECK(folder.run(scenario("fork_with_scheduler")).status == 0);
  CHECK(folder.logs().size() == 2);
  for (const std::string& path : folder.logs()) check_valid(loaded_log(path));
}

TEST_CASE("a child that is killed at birth leaves its parent's log alone") {
  const traced_run run(scenario("kill_fresh_children"));
  CHECK(run.result.err == "");
  check_valid(run.log);
  CHECK(run.log.texts(id_of("marker")) == strings{"log ends: exit"});
}

TEST_CASE("a forked child keeps a pause, and forgets its parent's waiters") {
  const scratch folder;
  CHECK(folder.run(scenario("fork_with_waiter")).status == 0);
  CHECK(loaded_log(folder.logs().at(0)).messages() == strings{"caught"});
}

TEST_CASE("no descriptor survives exec, and a child never overwrites its parent's log") {
  for (const std::string parent : {"alive", "stopped", "exited", "replaced"})
    check_exec_child(parent);
}

TEST_CASE("nor that of a parent which ends within a tick of the child's birth" * real_timing()) {
  check_exec_child("exited-at-once");
}

TEST_CASE("two processes never write one file") {
  const scratch folder;
  child first(folder, scenario("flood_then_wait", {"100"}));
  first.await_output("flooded");
  check_one_warning(folder.run(scenario("numbers", {"5"})), {"another run's"});
  write_file(folder / "go", "");
  first.wait();
  REQUIRE(folder.logs().size() == 2);
  CHECK(loaded_log(folder.logs()[0]).messages().size() == 5);
  CHECK(loaded_log(folder.logs()[1]).messages().size() == 101);
}

TEST_CASE("no trace byte lands in a file that takes our descriptor's number") {
  const scratch elsewhere;
  const traced_run run(scenario("close_all_descriptors", {elsewhere / "own"}));
  CHECK(read_file(elsewhere / "own") == std::string(997, 'x'));
  check_valid(run.log);
  CHECK(run.log.messages().size() == 2000);
}

TEST_CASE("a plugin's names outlive it") {
  const traced_run run({built("tests/plugin-host"), built("tests/libplugin.so")});
  check_valid(run.log);
  REQUIRE(run.log.count(id_of("scope_begin")) == 2);
  for (const event& each : run.log.all(id_of("scope_begin")))
    CHECK(run.log.name(get<"scope_begin", "site">(each)) == "a literal in the plugin");
}

TEST_CASE("constructors, destructors and a detached thread may log") {
  const traced_run run(scenario("order_of_destruction"), {"LOG_FROM_STATICS=1"});
  check_valid(run.log);
  CHECK(run.log.messages() == strings{"static constructor", "thread", "thread-local destructor",
                                      "key destructor", "key destructor", "key destructor",
                                      "key destructor", "atexit", "static destructor"});
}

TEST_CASE("the event of a thread that parks for good is in the log") {
  CHECK(traced_run(scenario("parked_thread")).log.messages() == strings{"parked"});
}

TEST_CASE("70,000 threads in turn share one engine and keep their labels") {
  const traced_run run(scenario("thread_churn", {"70000"}), {"TSCOPE_BUFFER=1M"});
  check_sound(run.log);
  CHECK(run.log.engines() == 1);
  CHECK(run.log.texts(id_of("context_label")) == numbers_below(70'000));
  CHECK(std::stol(run.result.out) < 512);
  check_valid(traced_run(scenario("thread_churn", {"300"})).log);
}

TEST_CASE("512 threads trace at once, and the events of more are counted") {
  const traced_run full(scenario("many_threads", {"512"}));
  check_valid(full.log);
  CHECK(full.log.engines() == 512);
  CHECK(full.result.err == "");
  const traced_run over(scenario("many_threads", {"520"}));
  check_valid(over.log);
  CHECK(over.log.messages().size() == 512);
  CHECK(over.log.events_lost() == 8);
  CHECK(contains(over.result.err, "more than 512 threads"));
}

TEST_CASE("a signal handler's event inside an event is counted, and tears nothing") {
  const traced_run run(scenario("event_inside_event"));
  check_sound(run.log);
  std::size_t from_main = 0;
  std::size_t from_handler = 0;
  std::istringstream(run.result.out) >> from_main >> from_handler;
  const strings messages = run.log.messages();
  CHECK(std::ranges::count(messages, "main") == from_main);
  CHECK(run.log.events_lost() > 0);
  CHECK(static_cast<std::size_t>(std::ranges::count(messages, "handler")) + run.log.events_lost() ==
        from_handler);
}

TEST_CASE("errno, sleeps and signals are as they would be untraced") {
  for (const std::string output : {"log", "missing/log", "/dev/full"}) {
    const outcome result = scratch().run(scenario("undisturbed_calls"),
                                         {"TSCOPE_BUFFER=4K", "TSCOPE_OUTPUT=" + output});
    INFO(result.err);
    CHECK(result.status == 0);
  }
}

TEST_CASE("a thread is not cancelled inside the tracer") {
  const traced_run run(scenario("cancelled_thread"), {"TSCOPE_BUFFER=4K", "TSCOPE_CLOCK=warn"});
  check_valid(run.log);
  CHECK(run.log.messages() == numbers_below(5000));
}

TEST_CASE("text of any length leaves the next event whole") {
  for (const auto& [size, kept] : {std::pair<std::size_t, std::size_t>{0, 0},
                                   {65'534, 65'534},
                                   {65'535, 65'535},
                                   {100'000, 65'535}}) {
    const traced_run run(scenario("long_texts", {std::to_string(size), std::to_string(size)}));
    check_valid(run.log);
    CHECK(run.log.messages() == strings{std::string(kept, 'x')});
    CHECK(run.log.texts(id_of("context_label")).at(0).size() ==
          std::min<std::size_t>(size, 65'531));
    CHECK(run.log.texts(id_of("marker")).at(0) == "next");
  }
}

TEST_CASE("text of every length around a chunk's size leaves the next event whole") {
  const traced_run run(scenario("long_texts", {"0", "1100"}), {"TSCOPE_BUFFER=4K"});
  check_valid(run.log);
  const strings messages = run.log.messages();
  REQUIRE(messages.size() == 1101);
  for (std::size_t size = 0; size < messages.size(); ++size)
    REQUIRE(messages[size] == std::string(std::min(size, messages.back().size()), 'x'));
  CHECK(messages.back().size() >= 300);
}

TEST_CASE("null pointers do no harm") {
  const traced_run run(scenario("null_pointers"));
  check_valid(run.log);
  CHECK(run.log.messages() == strings{"(null)"});
}

TEST_CASE("calls in any order, on any handle, leave a valid log") {
  for (int seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    const traced_run run(scenario("random_calls", {std::to_string(seed)}),
                         {seed % 2 == 0 ? "TSCOPE_BUFFER=4M" : "TSCOPE_BUFFER=4K",
                          seed % 4 == 3 ? "TSCOPE_ON_FULL=drop" : "TSCOPE_ON_FULL=wait"});
    check_valid(run.log);
    if (seed == 0) check_opens_in_threadscope(run.log.path());
  }
}

TEST_CASE("running out of memory stops tracing, not the program") {
  for (const std::string when : {"at once", "later"}) {
    const traced_run run(scenario("out_of_memory", {when}), {"TSCOPE_BUFFER=100M"});
    CHECK(run.result.out == "carried on\n");
    check_one_warning(run.result, {"out of memory"});
    check_valid(run.log);
    CHECK(run.log.messages() == numbers_below(when == "later" ? 10 : 0));
    CHECK(run.log.ending() == "log ends: out of memory");
  }
}

TEST_CASE("when context numbers run out, new contexts are left out") {
  const traced_run run({built("tests/last-contexts")});
  check_valid(run.log);
  check_one_warning(run.result, {"context numbers have run out"});
  REQUIRE(run.log.count(id_of("context_run")) == 3);
  CHECK(get<"context_run", "context">(run.log.all(id_of("context_run")).back()) == 0xffffffff);
  CHECK(run.log.messages().size() == 6);
}

TEST_CASE("when names run out, known ones keep their ids") {
  const outcome result = scratch().run(scenario("many_names"));
  CHECK(result.status == 0);
  check_one_warning(result, {"too many different names"});
}

TEST_SUITE_END();
