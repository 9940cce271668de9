// Who ends a wait in another process: by the hooks, by the kernel's word, and as seen from outside.
#include "tests/support/recording.hpp"

using namespace tscope::testing;

namespace {

const strings means_between_processes{
    "pipe",      "fifo",     "socket-pair", "unix",   "tcp",       "udp",    "accept",
    "eventfd",   "poll",     "epoll",       "signal", "signalfd",  "flock",  "lockf",
    "semaphore", "system-v", "futex",       "mutex",  "condition", "barrier"};

bool skips_without_wakers() {
  static const bool has_them = [] {
    const workbench bench;
    return bench
               .sh("ts-record -o log sh -c 'sleep 0.01 | cat' && ts-dump log | grep -A1 "
                   "source=kernel | grep -c context_wake")
               .status == 0;
  }();
  return skips(!has_them, "the kernel does not tell us its wakers");
}

/// The waiter's longest waits are for the maker's work, and all that time is put down to the maker.
void check_maker_blamed(const workbench& bench, double least_share) {
  bench.valid("log");
  const std::string longest = fmt::format(
      R"([.waits[] | select(.reason != "join" and .site != "{}" and (.caused_by // "" | startswith("maker")))] | max_by(.wait.total_ns))",
      line_with("two_processes.c", "// the turn"));
  CHECK(bench.figures(fmt::format("{} | .wait.count >= 5, .caused_share > {}", longest,
                                  least_share)) == "true true");
  CHECK(bench.figures(
            R"(any(.waits[]; .caused_by == "the outside world" and .wait.total_ns > 2e7))") ==
        "false");
}

/// The sources that the log gives for its wake-ups, with how many each has.
std::map<std::string, int> evidence_in(const workbench& bench) {
  std::map<std::string, int> counts;
  for (const std::string& each :
       bench.lines(R"(ts-dump --format json log | jq -rs 'foreach .[] as $each ({};
         .last = .[$each.engine | tostring] | .[$each.engine | tostring] = $each.source;
         if $each.event == "context_wake" then .last // "hook" else empty end)')"))
    ++counts[each];
  return counts;
}

void check_every_means(const std::string& switches, double least_share) {
  for (const std::string& means : means_between_processes) {
    CAPTURE(means);
    const workbench bench;
    bench.out(fmt::format("TSCOPE_WAKERS=off TSCOPE_SWITCHES={} ts-record -o log two-processes {}",
                          switches, means));
    check_maker_blamed(bench, least_share);
    CHECK(evidence_in(bench)["kernel"] == 0);
  }
}

/// Records a program for a second, once its threads have started.
std::string attaching_to(const std::string& command, const std::string& recorder = "ts-record") {
  return command + " & pid=$!; trap 'kill $pid' EXIT\n" +
         until("(($(ls /proc/$pid/task | wc -l) > 2))") + recorder +
         " -o log --pid $pid --duration 1s";
}

/// Its holds are long, so that waiters get as far as sleeping even on a busy machine.
void build_convoy(const workbench& bench, const std::string& options) {
  write_file(bench / "convoy.cpp", R"(#include <mutex>
#include <thread>
std::mutex table;
[[gnu::noinline]] void rehash() { for (int step = 0; step < 60'000'000; ++step) asm volatile(""); }
[[gnu::noinline]] void update() { const std::lock_guard<std::mutex> held(table); rehash(); }
[[gnu::noinline]] void serve() { for (;;) { update(); std::this_thread::yield(); } }
int main() { std::thread first(serve), second(serve), third(serve); first.join(); }
)");
  bench.out("c++ -g -pthread " + options + " convoy.cpp -o convoy");
}

} // namespace

TEST_SUITE_BEGIN("ts-record-wakers");

TEST_CASE("hooks tell who ends a wait in another process, by any means") {
  if (!skips_without_switches()) check_every_means("auto", 0.8);
  // With totals alone, a maker that is woken and has no CPU still seems to wait, and passes on
  // blame.
  check_every_means("off", 0.5);
}

TEST_CASE("on an idle machine, totals alone give the waker as much of the blame" * real_timing()) {
  check_every_means("off", 0.8);
}

TEST_CASE("a file lock that the end of a process frees is put down to that process") {
  if (skips_without_switches()) return;
  for (const std::string wakers : {"auto", "off"}) {
    CAPTURE(wakers);
    const workbench bench;
    write_file(bench / "job", "( flock 9; : > held; sleep 0.3 ) 9> lock &\n"
                              "until [ -e held ]; do :; done; flock lock true; wait\n");
    bench.out("TSCOPE_WAKERS=" + wakers + " ts-record -o log bash job");
    CHECK(bench.figures(
              R"(.waits[] | select(.reason == "lock") | .caused_by | startswith("sleep"))") ==
          "true");
  }
}

TEST_CASE("a wait for a pseudo-terminal is put down to its writer") {
  if (skips_without_switches() || skips_without_wakers()) return;
  const workbench bench;
  write_file(bench / "job.py", R"(import os, time
reader, writer = os.openpty()
if os.fork() == 0:
    for _ in range(5):
        until = time.process_time() + 0.03
        while time.process_time() < until: pass
        os.write(writer, b"x")
    time.sleep(0.05)
else:
    left = 5
    while left: left -= len(os.read(reader, 9))
    os.wait()
)");
  bench.out("ts-record -o log /usr/bin/python3 job.py");
  CHECK(
      bench.figures(
          R"([.waits[] | select(.reason == "read")] | max_by(.wait.total_ns) | .caused_by | contains("[fork]"))") ==
      "true");
}

TEST_CASE("a mutex that processes share is one lock, with its holder") {
  const workbench bench;
  bench.out("ts-record -o log two-processes mutex");
  CHECK(bench.figures(R"([.holds[].lock] | unique | length)") == "1");
  CHECK(contains(bench.figures(R"(.waits[] | select(.reason == "lock").caused_by)"),
                 " at two_processes.c:"));
}

TEST_CASE("the kernel names every waker of a static program, and without it a line says so") {
  if (skips_without_switches() || skips_without_wakers()) return;
  const workbench built_there;
  built_there.out("cc -O1 -g -static -pthread -o static " +
                  source("tests/programs/two_processes.c"));
  for (const std::string means : {"tcp", "unix", "signal", "flock", "futex", "mutex"}) {
    CAPTURE(means);
    const workbench bench;
    bench.out("ts-record -o log " + (built_there / "static") + " " + means);
    bench.valid("log");
    // Each of the ten rounds has a turn each way, and the maker's wake-up.
    CHECK(evidence_in(bench)["kernel"] >= 20);
    CHECK(bench.figures(R"(.span_ns > 5e7, any(.caveats[]; contains("CAP_PERFMON")))") ==
          "true false");
  }
  build_convoy(built_there, "-O2 -static");
  built_there.out(attaching_to("./convoy", "TSCOPE_WAKERS=off ts-record"));
  CHECK(contains(built_there.out("ts-stat log | tr -s ' \n' ' '"),
                 "The kernel names every one for root, or with CAP_PERFMON"));
}

TEST_CASE("what an interrupt or a stranger ends is the outside world's, whoever ran meanwhile") {
  if (skips_without_switches() || skips_without_wakers()) return;
  const workbench bench;
  bench.out("for each in 1 2 3 4 5 6 7 8; do sleep 0.05; echo; done | "
            "ts-record -o log sh -c 'yes > /dev/null & cat > /dev/null; kill $!'");
  CHECK(bench.figures(
            R"([.waits[] | select(.reason == "read")][0] | .caused_by, .caused_share > 0.9)") ==
        "the outside world true");
}

TEST_CASE("a mutex that is seen from outside has its site, marked as sampled, and its holder") {
  if (skips_off_x86_64()) return;
  for (const std::string options : {"-O2", "-O0", "-O2 -static"}) {
    CAPTURE(options);
    const workbench bench;
    build_convoy(bench, options);
    bench.out(attaching_to("./convoy", "TSCOPE_WAKERS=off ts-record"));
    bench.valid("log");
    if (skips(contains(bench.figures(".caveats[]"), "ptrace"), "we may not ptrace a sibling"))
      return;
    CHECK(
        bench.figures(
            R"([.waits[] | select(.reason == "lock")][0] | .site, (.caused_by | contains("convoy")))") ==
        "convoy.cpp:5 true");
  }
}

TEST_CASE("an attached convoy is the first finding" * real_timing()) {
  const workbench bench;
  build_convoy(bench, "-O2");
  bench.out(attaching_to("./convoy"));
  const std::string text = bench.figures(".findings[0].text");
  for (const char* part : {"for a lock at convoy.cpp:5 (sampled)", "rehash"})
    CHECK(contains(text, part));
}

TEST_SUITE_END();
