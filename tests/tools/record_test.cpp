#include "tests/support/tool_checks.hpp"

#include <csignal>

using namespace tscope::testing;
using tscope::eventlog::stop_detail;

namespace {

std::size_t sleeps_in(const loaded_log& log) {
  return static_cast<std::size_t>(std::ranges::count(
      log.all(id_of("context_stop")), static_cast<unsigned>(tscope::eventlog::stop_status::sleep),
      get<"context_stop", "status">));
}

strings recorded(const strings& command) {
  strings whole{built("tools/ts-record"), "-o", "run.eventlog", "--"};
  whole.insert(whole.end(), command.begin(), command.end());
  return whole;
}

} // namespace

TEST_SUITE_BEGIN("ts-record");

TEST_CASE("each thread has its name, and stops with the reason for which it waits") {
  const workbench bench;
  const outcome result = bench.sh("ts-record plain-threads waits");
  REQUIRE(result.status == 0);
  CHECK(contains(result.err, "wrote plain-threads.eventlog (10 threads"));
  CHECK(contains(result.err, "next: ts-stat plain-threads.eventlog"));
  const loaded_log log = bench.valid("plain-threads.eventlog");
  check_opens_in_threadscope(log.path());
  CHECK(!contains(bench.out("ts-stat plain-threads.eventlog | tr -s ' \n' ' '"), "who ended"));

  // Each waiter is named for its reason.
  const strings pairs = bench.lines(
      R"(ts-dump --format json *.eventlog | jq -rs '(map(select(.event == "context_label") | {(.context | tostring): .text}) | add) as $names)"
      R"( | .[] | select(.event == "context_stop") | $names[.context | tostring] + " " + .reason')");
  for (const std::string reason :
       {"lock", "rwlock", "condition", "semaphore", "barrier", "futex", "read", "poll", "sleep"}) {
    CHECK_MESSAGE(std::ranges::count(pairs, reason + " " + reason) == 1, reason);
    CHECK_MESSAGE(std::ranges::count(pairs, reason + " finished") == 1, reason);
  }
  CHECK(std::ranges::count(pairs, "plain-threads join") == 9);
  // One edge for each join, and one for each thread at the barrier.
  CHECK(log.count(id_of("gate_arrive")) == 11);
  CHECK(log.count(id_of("gate_pass")) == 11);
  CHECK(contains(bench.out("ts-dump --event wait_site *.eventlog"),
                 line_with("plain_threads.cpp", "// contended")));
}

TEST_CASE(
    "a site is a function without debug information, and a module and offset without symbols") {
  const workbench bench;
  bench.out("objcopy --strip-debug $(which plain-threads) named; objcopy --strip-all named bare;"
            "ts-record ./named jump; ts-record ./bare jump; rm named bare");
  CHECK(contains(bench.out("ts-dump --event wait_site named.eventlog"),
                 "jump_out_of_sleep (named+0x"));
  CHECK(contains(bench.out("ts-dump --event wait_site bare.eventlog"), "\"bare+0x"));
  // The wait that was left by a jump has ended before the next.
  loaded_log log = bench.valid("bare.eventlog");
  log.forget_kernel_events();
  CHECK(log.count(id_of("context_run")) == 3);
}

TEST_CASE("callers are sought within bounds: in a recursion, and where `strip` took the rules") {
  const workbench bench;
  bench.out("ts-record -o log awkward-host wait-in-recursion");
  CHECK(bench.valid("log").count(id_of("site")) < 300);
  bench.out("strip -R .eh_frame -o bare $(which awkward-host); ts-record ./bare wait-in-recursion");
}

TEST_CASE("debug information may be in a linked file") {
  const workbench bench;
  bench.out("objcopy --only-keep-debug $(which plain-threads) lines; "
            "objcopy --strip-all --add-gnu-debuglink=lines $(which plain-threads) split; "
            "ts-record -o found ./split jump; rm lines; ts-record -o missing ./split jump");
  CHECK(contains(bench.out("ts-dump --event wait_site found"), "plain_threads.cpp:"));
  CHECK(contains(bench.out("ts-dump --event wait_site missing"), "\"split+0x"));
}

TEST_CASE("missing debug information is not sought with debuginfod") {
  const workbench bench;
  write_file(bench / "spy.c", "__attribute__((constructor)) static void tell(void) { creat(\"" +
                                  bench / "loaded" + "\", 0600); }");
  bench.out("gcc -shared -fPIC -include fcntl.h spy.c -o libdebuginfod.so.1;"
            "objcopy --strip-all $(which plain-threads) bare;"
            "LD_LIBRARY_PATH=$PWD ts-record ./bare jump");
  CHECK(contains(bench.out("ts-dump --event wait_site bare.eventlog"), "\"bare+0x"));
  CHECK(!std::filesystem::exists(bench / "loaded"));
}

TEST_CASE("locks that are free record nothing") {
  traced_run run(recorded({built("tests/plain-threads"), "uncontended"}));
  run.log.forget_kernel_events();
  CHECK(run.log.count(id_of("context_stop")) <= 3);
  CHECK(run.log.count(id_of("lock_sums")) == 0);
}

TEST_CASE("a name given by another thread is in the log, however the program ends") {
  const traced_run run(recorded({built("tests/plain-threads"), "renamed"}));
  check_valid(run.log);
  CHECK(run.log.texts(id_of("context_label")).back() == "after");
  CHECK(run.log.ending() == "log ends: exit");
}

TEST_CASE("thousands of threads, joined and detached, leave a valid log") {
  const traced_run run(recorded({built("tests/plain-threads"), "churn"}));
  check_sound(run.log);
  CHECK(run.log.count(id_of("context_create")) == 2001);
  CHECK(run.log.count(id_of("gate_pass")) == 1000);
}

TEST_CASE("a fatal signal loses nothing, and ends ts-record too") {
  for (const auto& [number, name] :
       {std::pair{SIGKILL, "SIGKILL"}, {SIGSEGV, "SIGSEGV"}, {SIGUSR2, "SIGUSR2"}}) {
    const scratch folder;
    CHECK(
        folder
            .run(recorded({built("tests/plain-threads"), "sleep-and-die", std::to_string(number)}))
            .signal == number);
    const loaded_log log(folder / "run.eventlog");
    check_valid(log);
    CHECK(sleeps_in(log) == 50);
    CHECK(log.ending() == std::string("log ends: ") + name);
  }
}

TEST_CASE("an instrumented program gets one log, which has every event after SIGKILL") {
  const workbench bench;
  CHECK(bench.sh("TSCOPE_BUFFER=16K ts-record scenarios killed_at_once 30000; exit $?").status ==
        128 + SIGKILL);
  REQUIRE(bench.logs().size() == 1);
  CHECK(bench.valid("scenarios.eventlog").messages() == numbers_below(30000));

  const traced_run run(recorded(scenario("fib", {"18"})), {"TSCOPE_ENGINES=3"});
  check_valid(run.log);
  CHECK(run.log.engines() == 3);
  CHECK(run.log.count(id_of("conjunction_end")) == 4180);
  CHECK(run.log.events_lost() == 0);
  // The tracer's own sleeps, as it measures the clock, are not the program's.
  CHECK(sleeps_in(run.log) == 0);
}

TEST_CASE("a program's own second log still works") {
  const workbench bench;
  bench.out("ts-record -o run.eventlog scenarios two_logs");
  CHECK(bench.valid("run.eventlog").messages() == strings{"first 0", "first 1", "first 2"});
  CHECK(bench.valid("second.eventlog").messages() == strings{"second 0", "second 1", "second 2"});
}

TEST_CASE("arguments, streams, the status, ignored signals and LD_PRELOAD pass through") {
  const workbench bench;
  const outcome result = bench.sh(
      R"(echo in | LD_PRELOAD=libm.so.6 ts-record sh -c 'read l; printf "<%s>" $l "$@" ${LD_PRELOAD%%:*}; echo out >&2; exit 42' - '' '[a,b]' -- -o --help)");
  CHECK(result.status == 42);
  CHECK(result.out == "<in><><[a,b]><--><-o><--help><libm.so.6>");
  CHECK(result.err.starts_with("out\n"));
  for (const std::string traps : {"", "trap '' PIPE INT; "}) {
    const std::string state =
        "grep -E 'Sig(Blk|Ign|Cgt)|Threads' /proc/self/status | grep -o '.......$'";
    CHECK(bench.out(traps + "ts-record " + state) == bench.out(traps + state));
  }
  CHECK(bench.out("ts-record ls /proc/self/fd") == bench.out("ls /proc/self/fd"));
}

TEST_CASE("signals reach the program once, from a terminal too") {
  const scratch folder;
  child program(folder, recorded({built("tests/plain-threads"), "signals"}));
  program.await_output("ready\n");
  program.send(SIGUSR1);
  program.await_output("USR1\n");
  program.send(SIGTERM);
  const outcome result = program.wait();
  CHECK(result.signal == SIGTERM);
  CHECK(result.out == "ready\nUSR1\n");
  CHECK(loaded_log(folder / "run.eventlog").ending() == "log ends: SIGTERM");

  const workbench bench;
  const std::string typed =
      bench
          .sh("await() { until grep -qs $1 shown; do sleep 0.01; done; }; (await ready; printf "
              "'\\003'; await INT; printf '\\034'; await next:) |"
              "(ulimit -c 0; script -qfc 'exec ts-record plain-threads signals' /dev/null > "
              "shown); grep -c INT shown")
          .out;
  CHECK(typed == "1\n");
  CHECK(bench.valid("plain-threads.eventlog").ending() == "log ends: SIGQUIT");
}

TEST_CASE("when ts-record is killed, so is the program, and its log is finished") {
  const workbench bench;
  child program(bench, recorded({built("tests/plain-threads"), "signals"}));
  program.await_output("ready\n");
  program.send(SIGKILL);
  program.wait();
  bench.out("flock run.eventlog true");
  CHECK(bench.valid("run.eventlog").ending() == "log ends: the end of the process");
}

TEST_CASE("a child is in its parent's log, on a row of its own") {
  const workbench bench;
  bench.out("ts-record -o run.eventlog plain-threads children");
  REQUIRE(bench.logs().size() == 1);
  CHECK(sleeps_in(bench.valid("run.eventlog")) == 9);
}

TEST_CASE("a child that lives on is not waited for, even once its first thread has ended") {
  const workbench bench;
  const outcome result = bench.sh(
      "mkfifo end; timeout -s KILL 300 ts-record plain-threads daemon end; echo $?; : > end");
  CHECK(result.out == "0\n");
  CHECK_MESSAGE(contains(result.err, "outlived the program"), result.err);
  REQUIRE(bench.logs().size() == 1);
  bench.valid("plain-threads.eventlog");
}

TEST_CASE("the one log has the program behind a wrapper") {
  for (const std::string wrapper : {"env A=b plain-threads waits", "./execs", "./calls"}) {
    CAPTURE(wrapper);
    const workbench bench;
    write_file(bench / "execs", "#!/bin/sh\ncd /\nexec plain-threads waits\n");
    write_file(bench / "calls", "#!/bin/bash\nplain-threads waits\nexit 0\n");
    bench.out("chmod +x execs calls; ts-record -o run.eventlog " + wrapper);
    CHECK(stops_for(bench.valid("run.eventlog"), stop_detail::semaphore) == 1);
    CHECK(bench.logs().size() == 1);
  }
}

TEST_CASE("what cannot be traced is not run, and the message names the cause") {
  const workbench bench;
  bench.out("cp /bin/true static; printf '#!/absent/shell' > orphan; chmod +x orphan; cp /bin/true "
            "other; chmod "
            "u+s other");
  for (const auto& [command, status, cause] : {std::tuple{"absent", 127, "not found in PATH"},
                                               {"static", 127, "try ./static"},
                                               {"./absent", 127, "No such file"},
                                               {"./orphan", 127, "/absent/shell"},
                                               {"./log", 126, "not executable"},
                                               {"/", 126, "a folder"},
                                               {"-o absent/log true", 1, "cannot write absent/log"},
                                               {"-o other ./other", 1, "overwrite the program"}}) {
    INFO(std::string(command));
    const outcome result = bench.sh(std::string("ts-record ") + command);
    CHECK(result.status == status);
    CHECK(contains(result.err, cause));
  }
  // Another user's program: root makes one, and everyone else has su.
  const outcome result = bench.sh("chown 1 other 2>/dev/null && chmod u+s other && exec ts-record "
                                  "./other; ts-record su --help");
  CHECK(result.status == 126);
  check_one_warning(result, {"set-uid"});
  CHECK(bench.logs().empty());
}

TEST_CASE("awkward hosts behave as they do untraced") {
  for (const auto& [mode, engines] : {std::pair<std::string, unsigned>{"small-stack", 2},
                                      {"cancel-anywhere", 2},
                                      {"adopt-orphans", 1},
                                      {"is-single-threaded", 1},
                                      {"refused-calls", 1},
                                      {"clear-environment", 1},
                                      {"exit-in-handler", 1},
                                      {"robust-mutex", 2},
                                      {"c11-thread", 2},
                                      {"group-signal", 2}}) {
    CAPTURE(mode);
    const workbench bench;
    bench.out("setsid -w ts-record -o run.eventlog awkward-host " + mode);
    CHECK(bench.logs().size() == 1);
    const loaded_log log(bench / "run.eventlog");
    check_sound(log);
    CHECK(log.engines() >= engines);
  }
}

TEST_CASE("programs built with sanitizers") {
  if (skips_without("clang")) return;
  const workbench bench;
  const std::string rest =
      " " + source("tests/programs/awkward_host.c") + " && ts-record ./a.out small-stack 2>&1";
  CHECK(contains(bench.out("clang -fsanitize=thread" + rest),
                 "ThreadSanitizer or MemorySanitizer linked in, and is recorded from outside"));
  for (const std::string compiler :
       {"clang -fsanitize=address", "gcc -fsanitize=address", "gcc -fsanitize=thread"}) {
    bench.out(compiler + rest);
    CHECK(bench.valid("a.out.eventlog").engines() >= 2);
    bench.out("ts-record ./a.out nap-apart");
  }
}

TEST_CASE("without room for shared buffers, the program is recorded from outside") {
  const workbench bench;
  const outcome result =
      bench.sh("ulimit -f 2000; ts-record -o log process-tree account process-tree spin 100");
  CHECK(result.status == 0);
  CHECK_MESSAGE(contains(result.err, "File too large"), result.err);
  bench.valid("log");
  CHECK(bench.figures(".work_ns >= 95e6") == "true");
}

TEST_CASE("a recorder that comes too late leaves the log to the program") {
  const workbench bench;
  // The library starts the recorder that is beside it.
  write_file(bench / "tscope-recorder",
             fmt::format("#!/bin/sh\nread word < {}\n{} \"$@\"\necho $? > {}\n", bench / "go",
                         built("runtime/tscope-recorder"), bench / "done"));
  const outcome result = bench.sh(
      "mkfifo go done; chmod +x tscope-recorder; cp " + built("runtime/libtscope.so.1") +
      " .; LD_LIBRARY_PATH=$PWD TSCOPE_SAMPLE_HZ=100 scenarios numbers 100; echo > go; cat done");
  check_one_warning(result, {"did not answer", "will lack samples"});
  CHECK(result.out == "1\n");
  CHECK(bench.valid("scenarios.eventlog").messages() == numbers_below(100));
}

TEST_SUITE_END();
