#include "tests/support/checks.hpp"

#include <set>

using namespace tscope::testing;

namespace {

/// What ghc-events prints, without the times, the process's own events, and what varies by run.
strings story_of(const std::string& path) {
  strings story;
  for (const std::string& line : ghc_events_lines(path)) {
    const std::string text = line.substr(line.find(' ') + 1);
    if (text.starts_with("cap ") && !contains(text, "spark stats") && !contains(text, "capset 1") &&
        !contains(text, "to capset") && !contains(text, "from capset") &&
        !contains(text, "task 0x") && !contains(text, "thread_account"))
      story.push_back(text.substr(4));
  }
  return story;
}

} // namespace

TEST_SUITE_BEGIN("api");

TEST_CASE("each macro writes the event that ghc-events expects") {
  const traced_run run(scenario("every_event"));
  check_valid(run.log);
  if (!skips_without("ghc-events"))
    CHECK(story_of(run.log.path()) == lines_of(R"(0: created cap 0
0: About to call the program entry point
0: creating thread 1
0: thread 1 has label "parent"
0: thread 1 is runnable
0: running thread 1
0: hello
0: marker: phase 2
0: Start a parallel conjunction 0x1, static_id: 1
0: spark created
0: Create spark for conjunction: 0x1 spark: 0x1
0: spark created
0: Create spark for conjunction: 0x1 spark: 0x2
0: spark created
0: Create spark for conjunction: 0x0 spark: 0x3
0: overflowed spark discarded
0: spark fizzled
0: Create future 0x2 named 2
0: Wait suspended on future: 0x2
0: stopping thread 1 (blocked on an MVar)
0: Looking for global thread to resume
0: Looking for a local spark to execute
0: creating thread 2
0: creating spark thread 2
0: running thread 2
0: running a local spark
0: End par conjunct: 0x1
0: stopping thread 2 (thread finished)
0: Releasing thread 2 to the free pool
0: Capability going to sleep
1: created cap 1
1: Trying to steal a spark
1: creating thread 3
1: creating spark thread 3
1: running thread 3
1: stealing a spark from cap 0
1: Signaled future 0x2
1: waking up thread 1 on cap 0
1: End par conjunct: 0x1
1: stopping thread 3 (thread finished)
1: Releasing thread 3 to the free pool
1: migrating thread 1 to cap 1
1: deleted cap 1
0: migrating thread 1 to cap 0
0: running thread 1
0: future_resume
0: Wait didn't suspend for future: 0x2
0: future_end
0: End par conjunct: 0x1
0: End par conjunction: 0x1
0: requesting sequential GC
0: requesting parallel GC
0: stopping thread 1 (thread yielding)
0: starting GC
0: all caps stopped for GC
0: GC working
0: GC idle
0: GC done
0: GC stats for heap capset 0: generation 1, 300 bytes copied, 0 bytes slop, 0 bytes fragmentation, 2 par threads, 200 bytes max par copied, 300 bytes total par copied, 0 bytes balanced par copied
0: finished GC
0: running thread 1
0: allocated on heap capset 0: 10 total bytes till now
0: allocated on heap capset 0: 15 total bytes till now
0: size of heap capset 0: 4096 bytes
0: live data in heap capset 0: 300 bytes
0: stopping thread 1 (thread finished)
0: deleted cap 0
)"));
  CHECK(run.log.name(1) == "solve.m:12");
  CHECK(run.log.name(2) == "Answer");

  const auto counters = run.log.final_counters();
  CHECK(std::vector{counters.created, counters.overflowed, counters.converted, counters.fizzled,
                    counters.remaining} == std::vector<std::uint64_t>{3, 1, 2, 1, 0});
}

TEST_CASE("stop reasons read right in ghc-events and in ts-dump") {
  const traced_run run(scenario("stop_reasons"));
  check_valid(run.log);
  const auto reasons = [&](const std::string& script) {
    return lines_of(run.folder.shell(script).out);
  };
  if (!skips_without("ghc-events"))
    CHECK(reasons("ghc-events show *.eventlog | sed -n 's/.*stopping thread 1 (\\(.*\\))/\\1/p'") ==
          strings{"thread yielding", "blocked on an MVar", "blocked on an MVar",
                  "blocked on an MVar", "blocked on an MVar", "blocked on threadDelay",
                  "blocked on I/O read", "blocked on I/O write", "making a foreign call",
                  "heap overflow", "stack overflow", "blocked on an MVar", "blocked on an MVar",
                  "blocked on an MVar", "blocked on an MVar", "blocked on an MVar",
                  "blocked on I/O read", "thread finished"});
  CHECK(reasons(launched("tools/ts-dump") + " *.eventlog | sed -n 's/.*status=//p'") ==
        strings{"yield", "blocked", "join", "future", "lock", "sleep", "read", "write",
                "foreign_call", "heap_overflow", "stack_overflow", "condition", "rwlock",
                "semaphore", "barrier", "futex", "poll", "finished"});
}

TEST_CASE("the log names the program, its arguments, pid and start") {
  const scratch folder;
  const auto before = std::chrono::system_clock::now();
  child program(folder, scenario("numbers", {"1", "two words", "\xff"}),
                {"SECRET=hunter2", "TSCOPE_ARGUMENTS=all"});
  const pid_t pid = program.pid();
  REQUIRE(program.wait().status == 0);
  const loaded_log log(folder / "scenarios.eventlog");
  check_valid(log);
  using namespace std::string_literals;
  CHECK(log.texts(id_of("arguments")).at(0) ==
        built("tests/scenarios") + "\0numbers\0001\0two words\0\xef\xbf\xbd\0"s);
  CHECK(get<"pid", "pid">(log.all(id_of("pid")).at(0)) == pid);
  const event wall = log.all(id_of("wall_clock")).at(0);
  const auto start = std::chrono::system_clock::time_point(
      std::chrono::seconds(get<"wall_clock", "seconds">(wall)) +
      std::chrono::nanoseconds(get<"wall_clock", "nanoseconds">(wall)));
  CHECK((start >= before && start <= std::chrono::system_clock::now()));
  CHECK(!contains(read_file(log.path()), "hunter2"));
}

TEST_CASE("a plain thread runs while it is inside a scope") {
  const traced_run run(scenario("plain_thread_scopes"));
  check_valid(run.log);
  CHECK(lines_of(
            run.folder
                .shell(launched("tools/ts-dump") +
                       " *.eventlog | grep -E ' (context_|scope_|message)' | cut -c21- | tr -s ' '")
                .out) == lines_of(R"(context_create context=1
context_label context=1 text="plain"
context_run context=1
scope_begin site="outer" depth=1
scope_begin site="inner 7" depth=2
scope_end site="inner 7" depth=2
scope_end site="outer" depth=1
context_stop context=1 status=yield
message text="between"
context_run context=1
scope_begin site="again" depth=1
context_create context=2
context_stop context=1 status=yield
context_run context=2
context_stop context=2 status=finished
context_run context=1
context_stop context=1 status=read
context_run context=1
scope_end site="again" depth=1
context_stop context=1 status=yield
)"));
}

TEST_CASE("context numbers are unique across engines") {
  const traced_run run(scenario("many_contexts"));
  check_sound(run.log);
  std::set<std::uint32_t> numbers;
  for (const event& each : run.log.all(id_of("context_create")))
    numbers.insert(get<"context_create", "context">(each));
  CHECK(numbers.size() == 20'000);
}

TEST_CASE("text that is not UTF-8 is mended, wherever the bad byte is") {
  const traced_run run(scenario("texts"));
  check_valid(run.log);
  const std::string mark = "\xef\xbf\xbd";
  strings expected{"",
                   "caf\xc3\xa9",
                   "bad " + mark + mark + " byte",
                   "cut " + mark + mark,
                   "surrogate " + mark + mark + mark,
                   "tab\tescape\x1b[2J"};
  for (std::size_t size = 1; size <= 70; ++size) {
    expected.emplace_back(size, 'a');
    for (const std::size_t bad : {std::size_t{0}, size / 2, size - 1})
      expected.push_back(std::string(size, 'b').replace(bad, 1, mark));
  }
  CHECK(run.log.messages() == expected);
}

TEST_CASE("events pass through many chunks whole and in order") {
  for (const auto& [buffer, count] :
       {std::pair<std::string, unsigned>{"4K", 3000}, {"100k", 20'000}, {"1.5M", 60'000}}) {
    const traced_run run(scenario("numbers", {std::to_string(count)}), {"TSCOPE_BUFFER=" + buffer});
    check_sound(run.log);
    CHECK(run.result.err == "");
    CHECK(run.log.messages() == numbers_below(count));
  }
}

TEST_CASE("a context that changes engines runs in a later microsecond") {
  const traced_run run(scenario("ping_pong", {"pinned", "600"}));
  check_valid(run.log);
  CHECK(run.log.count(id_of("spark_steal")) == 599);
  // A hand-off stamps events ahead of the clock, where they tie. A marker still bounds a window.
  const auto creations = run.log.all(id_of("spark_create"));
  const auto markers = run.log.all(id_of("marker"));
  CHECK(std::ranges::equal(creations, std::span(markers).first(creations.size()), std::less{},
                           &event::time, &event::time));
}

TEST_CASE("one log can follow another, even in the middle of a conjunction") {
  const scratch folder;
  REQUIRE(folder.run(scenario("two_logs")).status == 0);
  REQUIRE(folder.logs() == strings{folder / "first.eventlog", folder / "second.eventlog"});
  const loaded_log first(folder.logs()[0]);
  const loaded_log second(folder.logs()[1]);
  check_valid(first);
  check_valid(second);
  CHECK(first.messages() == strings{"first 0", "first 1", "first 2"});
  CHECK(first.ending() == "log ends: on purpose");
  CHECK(second.messages() == strings{"second 0", "second 1", "second 2"});
  CHECK(second.count(id_of("conjunction_end")) == 232);
}

TEST_CASE("a gate that outlives one log shares no id in the next") {
  const traced_run run(scenario("gate_outlives_log"));
  check_valid(run.log);
  const auto arrivals = run.log.all(id_of("gate_arrive"));
  REQUIRE(arrivals.size() == 2);
  CHECK(get<"gate_arrive", "gate">(arrivals[0]) != get<"gate_arrive", "gate">(arrivals[1]));
}

TEST_CASE("what ends between two logs is not in the second") {
  const traced_run run(scenario("activity_ends_between_logs"));
  check_valid(run.log);
  CHECK(run.log.count(id_of("gc_begin")) == 0);
  CHECK(run.log.count(id_of("context_run")) == 1);
}

TEST_CASE("a flush puts every earlier event in the file") {
  const traced_run run(scenario("flush_and_vanish"));
  check_valid(run.log);
  CHECK(run.log.messages() == numbers_below(1000));
}

TEST_CASE("a wake-up by address reaches the thread that sleeps on it, and no other") {
  const traced_run run(scenario("own_futex"));
  check_valid(run.log);
  const std::vector<event> wake_ups = run.log.all(id_of("context_wake"));
  REQUIRE(wake_ups.size() == 1);
  const event stop = run.log.all(id_of("context_stop")).at(0);
  CHECK(get<"context_wake", "context">(wake_ups[0]) == get<"context_stop", "context">(stop));
  CHECK(wake_ups[0].time >= stop.time + 20'000'000);
  CHECK(run.log.count(id_of("wait_timeout")) == 0);
}

TEST_CASE("a team's loop has all its chunks and iterations") {
  const traced_run run(scenario("own_loop"));
  check_valid(run.log);
  CHECK(get<"work_share", "iterations">(run.log.all(id_of("work_share")).at(0)) == 300);
  std::uint64_t chunks = 0;
  std::uint64_t iterations = 0;
  for (const event& each : run.log.all(id_of("loop_chunks"))) {
    chunks += get<"loop_chunks", "count">(each);
    iterations += get<"loop_chunks", "iterations">(each);
  }
  CHECK(chunks == 100);
  CHECK(iterations == 300);
}

TEST_SUITE_END();
