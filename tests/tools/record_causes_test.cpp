// Who waited for whom, in real runs.
#include "tests/support/openmp_builds.hpp"

using namespace tscope::testing;

namespace {

constexpr const char* longest_waits_cause =
    R"([.waits[] | select(.reason != "join")][0].caused_by)";

std::string shape_line(const std::string& mark) {
  return line_with("thread_shapes.cpp", "// " + mark);
}

std::string finding_of(const workbench& bench, const std::string& kind, const std::string& field) {
  return bench.figures(fmt::format(R"([.findings[] | select(.kind == "{}")][0].{})", kind, field));
}

void check_limited_to(const workbench& bench, double limit) {
  CHECK(std::stod(bench.figures(".speedup[-1].most")) ==
        doctest::Approx(limit).epsilon(0.1).scale(0));
  CHECK(bench.figures(".speedup[-1] | .least") == "null");
}

/// Optimised, and with every wrapper of the C++ library a function.
template <class Judge> void for_each_shape_build(const std::string& arguments, const Judge& judge) {
  for (const std::string program : {"thread-shapes", "thread-shapes-plain"}) {
    CAPTURE(program);
    CAPTURE(arguments);
    const workbench bench;
    bench.out("ts-record --sample -o log " + program + " " + arguments);
    bench.valid("log");
    judge(bench);
  }
}

} // namespace

TEST_SUITE_BEGIN("ts-record-causes");

TEST_CASE("every means of waking a thread is an edge, with or without switch records") {
  for (const std::string means :
       {"condition", "semaphore", "futex", "pipe", "copied-pipe", "closed-pipe", "full-pipe",
        "stream", "socket-pair", "eventfd", "poll", "select", "epoll"})
    for (const std::string switches : {"auto", "off"}) {
      CAPTURE(means);
      CAPTURE(switches);
      const workbench bench;
      bench.out("TSCOPE_SWITCHES=" + switches + " ts-record -o log wake-ups " + means);
      check_sound(loaded_log(bench / "log"));
      CHECK(bench.figures(std::string(".span_ns > 0.9 * .work_ns, ") + longest_waits_cause) ==
            "true first");
    }
}

TEST_CASE("a timeout and the outside world are no edges, and an unseen waker is owned up to") {
  const workbench bench;
  const auto after = [&](const std::string& means) {
    bench.out("rm -f log; ts-record -o log wake-ups " + means);
    return bench.figures(
        R"(.span_ns < 0.6 * .work_ns, any(.caveats[]; test("who ended 1 wait")), .path.outside_ns > 0, )" +
        std::string(longest_waits_cause));
  };
  CHECK(after("timeout") == "true false false null");
  CHECK(after("unseen") == "true true false null");
  CHECK(bench.figures(".span_is") != "exact");
  CHECK(after("outside").ends_with("the outside world"));
}

TEST_CASE("threads that take turns cannot gain, by conditions or by futures") {
  for (const auto& [shape, mark] : {std::pair{"ping-pong", "turn"}, {"futures", "link"}})
    for_each_shape_build(shape, [line = shape_line(mark)](const workbench& bench) {
      check_limited_to(bench, 1);
      CHECK(finding_of(bench, "turns", "location") == line);
      CHECK(finding_of(bench, "serial", "kind") == "null");
      CHECK(contains(bench.out("ghc-events show log"), "waking up thread"));
    });
}

TEST_CASE("a lock that has all the work limits the speedup, and its finding names the function") {
  for_each_shape_build("one-lock", [](const workbench& bench) {
    check_limited_to(bench, 1);
    CHECK(finding_of(bench, "lock", "location") == shape_line("hog"));
    CHECK(contains(finding_of(bench, "lock", "text"), "hog ("));
    CHECK(contains(finding_of(bench, "lock", "text"), "serialises"));
  });
}

TEST_CASE("the holder is blamed at its own line, whatever wraps the lock") {
  for (const std::string shape : {"guarded", "wrapped", "inlined", "reading"})
    for_each_shape_build(shape, [&](const workbench& bench) {
      const std::string line = shape_line(shape + " culprit");
      CHECK(finding_of(bench, "lock", "location") == line);
      CHECK(bench.figures(longest_waits_cause) == "culprit at " + line);
      if (shape == "guarded" || shape == "wrapped")
        CHECK(bench.figures(".locks[0].site") == shape_line(shape + " victim"));
    });
}

TEST_CASE("a pipeline's slow stage is named, with its function and those that wait for it") {
  for_each_shape_build("pipeline", [](const workbench& bench) {
    check_limited_to(bench, 1.5);
    CHECK(finding_of(bench, "stage", "thread") == "transform");
    for (const std::string part : {"convert (", "reader ", "writer "})
      CHECK(contains(finding_of(bench, "stage", "text"), part));
    CHECK(bench.figures(
              ".path.length_ns == .elapsed_ns, (.threads | max_by(.critical_share).name)") ==
          "true transform");
    CHECK(bench.figures("([.findings[].at_stake_ns] | add) <= .elapsed_ns") == "true");
    const auto samples_in = [&](const std::string& option) {
      return std::stoi(
          bench.out("ts-prof --folded " + option + " log | awk '{ n += $NF } END { print n }'"));
    };
    CHECK(samples_in("--critical") < samples_in(""));
    CHECK(contains(bench.lines("ts-prof --critical log").at(2), "convert"));
    check_opens_in_threadscope(bench / "log");
  });
  const workbench bench;
  bench.out("ts-record -o log thread-shapes pipeline repaired");
  CHECK(finding_of(bench, "stage", "kind") == "null");
}

TEST_CASE("it all works folded and in a ring") {
  for (const std::string way : {"TSCOPE_GRAIN=50ms ts-record", "ts-record --ring 1M"}) {
    CAPTURE(way);
    const workbench bench;
    bench.out(way + " -o log thread-shapes pipeline");
    bench.valid("log");
    check_limited_to(bench, 1.5);
    CHECK(finding_of(bench, "stage", "thread") == "transform");
    bench.out(way + " -o log thread-shapes guarded");
    CHECK(finding_of(bench, "lock", "location") == shape_line("guarded culprit"));
    bench.out(way + " -o log wake-ups pipe");
    CHECK(bench.figures(longest_waits_cause) == "first");
  }
}

TEST_CASE("a storm of signals, broadcasts and timeouts leaves a valid log, also in a small ring") {
  for (const std::string way : {"", "--ring 64K"}) {
    const workbench bench;
    bench.out("ts-record " + way + " -o log thread-shapes storm; ts-cut --from 5ms -o part log");
    CHECK(bench.valid("log").count(id_of("context_wake")) > 0);
    check_sound(loaded_log(bench / "part"));
  }
}

TEST_CASE("the holds of a hot mutex are summed, so that its log stays small") {
  const workbench bench;
  bench.out("ts-record -o log thread-shapes hot");
  CHECK(bench.valid("log").count(id_of("lock_sums")) < 20'000);
  // Those before the first wait, and after each thread's last sums, are missing.
  const double holds = std::stod(bench.figures("[.holds[].count] | add"));
  CHECK(holds > 1e6);
  CHECK(holds <= 4e6 + 10);
}

TEST_CASE("a server that waits for its clients is told so, and not to be parallel") {
  const workbench bench;
  bench.out("ts-record -o log thread-shapes server");
  CHECK(contains(finding_of(bench, "io", "text"), "waits for its clients"));
  CHECK(finding_of(bench, "serial", "kind") == "null");
}

TEST_CASE("OpenMP's locks and critical sections have holders, on each runtime") {
  for (const openmp_build& build : builds_of("openmp"))
    for (const std::string kind : {"critical", "named", "lock"}) {
      CAPTURE(build.path);
      CAPTURE(kind);
      const openmp_run run("OMP_NUM_THREADS=2", build.path + " held-" + kind);
      CHECK(run.figure(".holds[0].site") == line_with("openmp.c", "/* held: " + kind));
      CHECK(run.figure(".holds[0].held_ns > 1e8") == "true");
    }
}

TEST_CASE("a runtime's own wake-ups and locks count, through trace.h") {
  const workbench bench;
  bench.out("TSCOPE_OUTPUT=log scenarios own_wake_up");
  bench.valid("log");
  bench.hide_accounts("log");
  CHECK(bench.figures(".span_ns > 0.99 * .work_ns, .span_is, .waits[0].caused_by") ==
        "true exact producer");
  bench.out("TSCOPE_OUTPUT=log scenarios own_lock");
  bench.valid("log");
  CHECK(bench.figures(".holds[0].site, .holds[0].waiting_caused_ns >= 2e7") == "slow holder true");
}

TEST_CASE("a pipeline in Rust is blamed on its own function, and not on one of `core`") {
  const workbench bench;
  write_file(bench / "stages.rs", R"(use std::sync::mpsc::{sync_channel, Receiver, SyncSender};
use std::thread::{Builder, JoinHandle};
#[inline(never)]
fn digits(limit: u64) -> usize { (0..limit).map(|each| format!("{}", each).len()).sum() }
fn stage(name: &str, from: Option<Receiver<usize>>, limit: u64, to: Option<SyncSender<usize>>) -> JoinHandle<()> {
    Builder::new().name(name.into()).spawn(move || for _ in 0..100 {
        if let Some(from) = &from { from.recv().unwrap(); }
        let item = digits(limit);
        if let Some(to) = &to { to.send(item).unwrap(); } else { assert!(item > 0); }
    }).unwrap()
}
fn main() {
    let ((a, b), (c, d)) = (sync_channel(4), sync_channel(4));
    for each in [stage("reader", None, 20000, Some(a)), stage("transform", Some(b), 120000, Some(c)),
                 stage("writer", Some(d), 20000, None)] { each.join().unwrap(); }
})");
  bench.out("rustc -O -g --edition 2021 stages.rs; ts-record --sample -o log ./stages");
  CHECK(finding_of(bench, "stage", "thread") == "transform");
  CHECK(contains(finding_of(bench, "stage", "text"), "It runs stages::digits"));
  CHECK(contains(finding_of(bench, "stage", "text"), "at stages.rs:7"));
}

TEST_SUITE_END();
