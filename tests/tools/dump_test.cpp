#include "tests/support/simulated_run.hpp"
#include "tests/support/tool_checks.hpp"

#include <csignal>

using namespace tscope::testing;

namespace {

outcome dump(const log_builder& log, strings options = {}) {
  const scratch folder;
  write_file(folder / "log", log.bytes());
  options.insert(options.begin(), {built("tools/ts-dump"), "log"});
  return folder.run(options);
}

/// Two engines. Context 1 runs in a scope on engine 0, and engine 1 steals its spark.
std::string small_run() {
  log_builder log;
  log.declare(1000, 4, "format_version")
      .declare(1005, 6, "scope_begin")
      .declare(1006, 2, "scope_end");
  log.add_text(0, 42, "solve" + be(4, 1));
  log.on(0)
      .add(1000, 0, be(4, 1))
      .add_text(1000, 44, be(4, 1) + "main")
      .add(1000, 1, be(4, 1))
      .add(2000, 1005, be(4, 1) + be(2, 1))
      .add(2500, 103, be(8, 0) + be(4, 9));
  log.add_text(3000, 19, "retry 12")
      .add(4000, 2, stop(1))
      .add(5000, 9)
      .add(6000, 10)
      .add(7000, 1, be(4, 1))
      .add(8000, 1006, be(2, 1))
      .add(9000, 2, stop(1, 5));
  log.on(1)
      .add(3000, 0, be(4, 2))
      .add(3000, 1, be(4, 2))
      .add(3500, 39, be(2, 0) + be(4, 9))
      .add_text(4000, 19, "done")
      .add(4500, 50, be(4, 0) + be(8, 64))
      .add(5000, 2, stop(2, 5));
  return log.bytes();
}

strings slices_of_first_engine(const std::string& log) {
  return workbench(log).lines(
      "ts-dump --format chrome log | jq -r '.traceEvents[] | select(.tid == 1 and "
      R"((.cat == "run" or .cat == "scope")) | .ph + .cat' | uniq)");
}

} // namespace

TEST_SUITE_BEGIN("ts-dump");

TEST_CASE("events come in time order, aligned, with names resolved") {
  log_builder log;
  log.add_text(0, 42, "solve.m:12" + be(4, 7));
  log.on(1).add(2'000'000'001, 1, be(4, 5)).add(12'000'000'000, 9);
  log.on(0).add(1500, 100, be(8, 0xab) + be(4, 7)).add(3'000'000'000, 104, be(8, 1) + be(4, 8));
  const outcome result = dump(log);
  CHECK(result.status == 0);
  CHECK(lines_of(result.out) ==
        lines_of(R"(   0.000000000   -  string             text="solve.m:12" id=7
   0.000001500   0  conjunction_begin  conjunction=0xab site="solve.m:12"
   2.000000001   1  context_run        context=5
   3.000000000   0  future_create      future=0x1 site=?
  12.000000000   1  gc_begin
)"));
}

TEST_CASE("an event is one line, whatever bytes it holds") {
  const outcome result =
      dump(log_builder()
               .on(0)
               .add_text(1, 19, "a\nb\x1b[0m\"\\\xff\xc2\x9b\xe2\x80\xae caf\xc3\xa9")
               .declare(77, 2, "odd\n")
               .add(2, 77, "\r!"));
  CHECK(
      lines_of(result.out) ==
      lines_of(R"(   0.000000001   0  message            text="a\nb\x1b[0m\"\\\xff\u009b\u202e café"
   0.000000002   0  unknown            id=77 description="odd\n" payload="\r!"
)"));
}

TEST_CASE("a missing file and a wrong option give a message and their own statuses") {
  const outcome missing = scratch().run({built("tools/ts-dump"), "absent"});
  CHECK(missing.status == 1);
  check_one_warning(missing, {"absent: No such file or directory"});
  const outcome wrong = dump(log_builder(), {"--colour"});
  CHECK(wrong.status == 2);
  check_one_warning(wrong, {"--colour", "--help"});
}

TEST_CASE("filters choose by time, engine, context, kind and text") {
  const workbench bench(small_run());
  CHECK(bench.story("--from 4.5us --to 0.000006s log") ==
        strings{"1 heap_size set=0 bytes=64", "0 gc_begin",
                "1 context_stop context=2 status=finished"});
  CHECK(bench.story("--engine 1-3 --event message log") == strings{"1 message text=\"done\""});
  CHECK(bench.story("--context 2 --event 'context_*,message' log") ==
        strings{"1 context_create context=2", "1 context_run context=2", "1 message text=\"done\"",
                "1 context_stop context=2 status=finished"});
  CHECK(bench.story("--engine 0 --grep 'y [0-9]+$|^sol' log") ==
        strings{"0 scope_begin site=\"solve\" depth=1", "0 message text=\"retry 12\"",
                "0 scope_end site=\"solve\" depth=1"});
  CHECK(bench.story("--event gc_begin --event gc_end log") == strings{"0 gc_begin", "0 gc_end"});
}

TEST_CASE("a bad filter is named, with status 2") {
  const workbench bench(small_run());
  for (const std::string filter :
       {"--from 5", "--from 1.2.3s", "--to 99999999999999s", "--engine 3-1", "--context x",
        "--event mesage", "--format yaml", "--grep ["}) {
    const outcome result = bench.sh("ts-dump " + filter + " log");
    CHECK(result.status == 2);
    check_one_warning(result, {filter});
  }
  CHECK(bench.sh("ts-dump --from 2ms --to 1ms log").status == 2);
}

TEST_CASE("json has typed fields, and is valid whatever the bytes") {
  log_builder log;
  log.add_text(0, 42, "a\"b" + be(4, 1))
      .on(3)
      .add(5, 100, be(8, 0x100'0000'0000'0001) + be(4, 1))
      .add(6, 2, stop(7, 9))
      .add_text(7, 19, "\xff\n\x1b\\")
      .add_text(8, 181, "\x01\xfe")
      .add(9, 500, "z");
  const workbench bench(log.bytes());
  CHECK(bench.lines("ts-dump --format json log | jq -ac .") ==
        lines_of(R"({"time_ns":0,"engine":null,"event":"string","text":"a\"b","id":1}
{"time_ns":5,"engine":3,"event":"conjunction_begin","conjunction":"0x100000000000001","site_id":1,"site":"a\"b"}
{"time_ns":6,"engine":3,"event":"context_stop","context":7,"status":9,"reason":"read","detail":0}
{"time_ns":7,"engine":3,"event":"message","text":"\ufffd\n\u001b\\"}
{"time_ns":8,"engine":3,"event":"binary_message","data":"01fe"}
{"time_ns":9,"engine":3,"event":"unknown","id":500,"description":"event","payload":"7a"}
)"));
}

TEST_CASE("chrome has runs, scopes inside them, GC, counters and an arrow for a steal") {
  const workbench bench(small_run());
  const auto shown = [&](const std::string& options, const std::string& phases) {
    // From version 1.7 on, jq keeps a number's own digits until it calculates with it.
    return bench.lines(
        "ts-dump --format chrome " + options +
        " log | jq -r '.traceEvents[] | select((.ph | test(\"" + phases +
        "\")) and .cat != \"spark\") | [.ph, .tid, .ts + 0, (.dur | numbers + 0) // null, .name] "
        "| join(\"|\")' | LC_ALL=C sort");
  };
  CHECK(shown("", "X") == strings{"X|1|1|3|context 1: main", "X|1|2|2|solve", "X|1|5|1|GC",
                                  "X|1|7|1|solve", "X|1|7|2|context 1: main", "X|2|3|2|context 2"});
  CHECK(shown("", "[Csfi]") == strings{"C|2|4.5||heap size", "f|2|3.5||steal", "i|1|3||retry 12",
                                       "i|2|4||done", "s|1|2.5||steal"});
  CHECK(shown("--engine 0 --from 3us --to 3.5us", "X") ==
        strings{"X|1|3|0.5|context 1: main", "X|1|3|0.5|solve"});
}

TEST_CASE("chrome has a slice before those inside it") {
  CHECK(slices_of_first_engine(small_run()) == strings{"Xrun", "Xscope", "Xrun", "Xscope"});
}

TEST_CASE("chrome has a slice before those inside it, however many they are" * large_log()) {
  const simulated_run run([](strand& self) {
    for (int round = 0; round < 60'000; ++round)
      self.scope("step", [](strand& inside) { inside.work(100); });
  });
  CHECK(slices_of_first_engine(run.bytes()) == strings{"Brun", "Xscope", "Erun"});
}

TEST_CASE("the ghc format is that of ghc-events, for our logs and for hard text") {
  if (skips_without("ghc-events")) return;
  const workbench bench;
  for (const std::string scenario :
       {"every_event", "texts", "stop_reasons", R"(numbers 1 $'\x0eH \u00e91 \x7f"\\' '' x)"}) {
    bench.out("TSCOPE_OUTPUT=log scenarios " + scenario);
    CHECK(bench.lines("ts-dump --format ghc log") == bench.lines("ghc-events show log"));
  }
}

TEST_CASE("it ends quietly when head does") {
  const outcome result =
      workbench().sh("TSCOPE_OUTPUT=log scenarios numbers 10000; ts-dump log | head -n 1");
  CHECK(result.status == 0);
  CHECK(result.err == "");
}

TEST_CASE("--follow prints events as they come, from a growing log or a FIFO") {
  for (const std::string preparation : {"", "rm log; mkfifo log"}) {
    const workbench bench;
    bench.out(preparation);
    child follower(bench,
                   {built("tools/ts-dump"), "--follow", "--event", "message,context_stop", "log"});
    child program(bench, scenario("flood_then_wait", {"6000"}),
                  {"TSCOPE_OUTPUT=log", "TSCOPE_BUFFER=64K"});
    follower.await_output("\"5999\"");
    write_file(bench / "go", "");
    program.wait();
    const outcome result = follower.wait();
    CHECK(result.status == 0);
    const strings lines = lines_of(result.out);
    CHECK(std::ranges::count_if(
              lines, [](const std::string& line) { return contains(line, " message "); }) == 6001);
    CHECK(!contains(result.out, "log_end"));
    CHECK(contains(lines.back(), "\"last\""));
  }
}

TEST_CASE("--follow ends when the traced program is killed") {
  const workbench bench;
  child program(bench, scenario("busy_until_killed", {"quiet"}), {"TSCOPE_OUTPUT=log"});
  child follower(bench, {built("tools/ts-dump"), "--follow", "log"});
  follower.await_output("\"999\"");
  program.send(SIGKILL);
  CHECK(contains(follower.wait().out, "status=log_end"));
}

TEST_SUITE_END();
