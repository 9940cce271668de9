// Who waited for whom. Whether that makes a finding depends on the run's length, so findings are
// tested on scripted logs, and compared with real runs only on an idle machine.
#include "tests/support/recording.hpp"
#include "tests/support/scripted_threads.hpp"

using namespace tscope::testing;

namespace {

constexpr const char* longest_waits_cause =
    R"([.waits[] | select(.reason != "join")][0].caused_by)";

const strings means_of_waking{"condition",   "semaphore", "futex",  "pipe",        "copied-pipe",
                              "closed-pipe", "full-pipe", "stream", "socket-pair", "eventfd",
                              "poll",        "select",    "epoll"};
const strings lock_wrappings{"guarded", "wrapped", "inlined", "reading"};
const strings folded_and_ring{"TSCOPE_GRAIN=50ms ts-record", "ts-record --ring 1M"};

std::string shape_line(const std::string& mark) {
  return line_with("thread_shapes.cpp", "// " + mark);
}

std::string finding_of(const workbench& bench, const std::string& kind, const std::string& field) {
  return bench.figures(fmt::format(R"([.findings[] | select(.kind == "{}")][0].{})", kind, field));
}

/// Fails unless one of the values that the jq filter gives is `wanted`.
void check_among(const workbench& bench, const std::string& filter, const std::string& wanted) {
  const strings values = bench.lines("ts-stat --json log | jq -r '" + filter + "'");
  INFO(filter, " lacks ", wanted, " in ", values);
  CHECK(std::ranges::count(values, wanted) != 0);
}

void check_woken_by(const workbench& bench, const std::string& cause) {
  check_among(bench, R"(.waits[] | select(.reason != "join").caused_by)", cause);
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
    // A brief run needs more frequent samples.
    bench.out((arguments.ends_with("brief") ? "TSCOPE_SAMPLE_HZ=1000 " : "") +
              ("ts-record --sample -o log " + program) + " " + arguments);
    bench.valid("log");
    judge(bench);
  }
}

template <class Judge> void for_each_means(const Judge& judge) {
  for (const std::string& mode : kernel_modes())
    for (const std::string& means : means_of_waking) {
      CAPTURE(means);
      CAPTURE(mode);
      const workbench bench;
      bench.out(fmt::format("TSCOPE_SWITCHES={} ts-record -o log wake-ups {}",
                            mode == "switches" ? "auto" : "off", means));
      judge(bench, mode);
    }
}

/// The lines that the threads wait at, by the shape.
std::map<std::string, std::string> ways_to_take_turns() {
  return {{"ping-pong", shape_line("turn")}, {"futures", shape_line("link")}};
}

void check_turns_found(const workbench& bench, const std::string& field, const std::string& line) {
  check_limited_to(bench, 1);
  CHECK(finding_of(bench, "turns", field) == line);
  CHECK(finding_of(bench, "serial", "kind") == "null");
}

void check_hog_found(const workbench& bench, const std::string& field, const std::string& line) {
  check_limited_to(bench, 1);
  CHECK(finding_of(bench, "lock", field) == line);
  CHECK(contains(finding_of(bench, "lock", "text"), "hog ("));
  CHECK(contains(finding_of(bench, "lock", "text"), "serialises"));
}

void check_stage_found(const workbench& bench) {
  check_limited_to(bench, 1.5);
  CHECK(finding_of(bench, "stage", "thread") == "transform");
  for (const std::string part : {"convert (", "reader ", "writer "})
    CHECK(contains(finding_of(bench, "stage", "text"), part));
  CHECK(bench.figures(".threads | max_by(.critical_share).name") == "transform");
  CHECK(contains(bench.lines("ts-prof --critical log").at(2), "convert"));
}

void check_clients_found(const workbench& bench) {
  CHECK(contains(finding_of(bench, "io", "text"), "waits for its clients"));
  CHECK(finding_of(bench, "serial", "kind") == "null");
}

std::string scripted_stages(unsigned milliseconds_to_convert, bool is_tree = false) {
  scripted_threads script;
  script.is_tree = is_tree;
  auto& reader = script.add("reader");
  auto& transform = script.add("transform");
  auto& writer = script.add("writer");
  for (int item = 0; item < 50; ++item) {
    reader.run("parse", 1);
    transform.wait_for(reader, "queue.c:1");
    reader.wait_for(transform, "queue.c:2");
    transform.run("convert", milliseconds_to_convert);
    writer.wait_for(transform, "queue.c:1");
    writer.run("print", 1);
  }
  return script.bytes();
}

void record_rust_stages(const workbench& bench, int items) {
  write_file(bench / "stages.rs", R"(use std::sync::mpsc::{sync_channel, Receiver, SyncSender};
use std::thread::{Builder, JoinHandle};
#[inline(never)]
fn digits(limit: u64) -> usize { (0..limit).map(|each| format!("{}", each).len()).sum() }
fn stage(name: &str, from: Option<Receiver<usize>>, limit: u64, to: Option<SyncSender<usize>>) -> JoinHandle<()> {
    Builder::new().name(name.into()).spawn(move || for _ in 0..env!("ITEMS").parse::<u32>().unwrap() {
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
  bench.out(fmt::format("ITEMS={} rustc -O -g --edition 2021 stages.rs;"
                        "ts-record --sample -o log ./stages",
                        items));
}

} // namespace

TEST_SUITE_BEGIN("ts-record-causes");

TEST_CASE("every means of waking a thread is an edge, with or without switch records") {
  for_each_means([](const workbench& bench, const std::string& mode) {
    check_sound(loaded_log(bench / "log"));
    check_woken_by(bench, "first");
    if (mode == "switches") CHECK(bench.figures(".span_ns > 0.9 * .work_ns") == "true");
  });
}

TEST_CASE("such an edge puts all the work in the span, and ends the longest wait" * real_timing()) {
  for_each_means([](const workbench& bench, const std::string& /*mode*/) {
    CHECK(bench.figures(std::string(".span_ns > 0.9 * .work_ns, ") + longest_waits_cause) ==
          "true first");
  });
}

TEST_CASE("a timeout and the outside world are no edges, and an unseen waker is owned up to") {
  const workbench bench;
  const auto after = [&](const std::string& means, const std::string& reason) {
    bench.out("ts-record -o log wake-ups " + means);
    return bench.figures(
        R"(.span_ns < 0.6 * .work_ns, any(.caveats[]; test("who ended 1 wait")), .path.outside_ns > 0, )"
        "(.waits[] | select(.reason == \"" +
        reason + "\").caused_by)");
  };
  CHECK(after("timeout", "condition") == "true false false null");
  CHECK(after("unseen", "semaphore") == "true true false null");
  CHECK(bench.figures(".span_is") != "exact");
  bench.out("mkfifo input");
  CHECK(after("outside 0<>input | { read line; echo >input; }", "read")
            .ends_with("the outside world"));
}

TEST_CASE("threads that take turns wake each other at their line, by conditions or by futures") {
  for (const auto& shape : ways_to_take_turns())
    for_each_shape_build(shape.first + " brief", [&](const workbench& bench) {
      check_among(bench, R"(.waits[] | select(.caused_by // "" | contains("worker-")).site)",
                  shape.second);
      if (!skips_without("ghc-events"))
        CHECK(contains(bench.out("ghc-events show log"), "waking up thread"));
    });
}

TEST_CASE("threads that take turns cannot gain") {
  scripted_threads script;
  const std::array workers{&script.add("worker-0"), &script.add("worker-1"),
                           &script.add("worker-2")};
  for (std::size_t turn = 0; turn < 30; ++turn) {
    workers.at(turn % 3)->wait_for(*workers.at((turn + 2) % 3), "turns.c:1");
    workers.at(turn % 3)->run("step", 5);
  }
  check_turns_found(workbench(script.bytes()), "site", "turns.c:1");
}

TEST_CASE("real threads that take turns cannot gain, by conditions or by futures" * real_timing()) {
  for (const auto& shape : ways_to_take_turns())
    for_each_shape_build(shape.first, [&](const workbench& bench) {
      check_turns_found(bench, "location", shape.second);
    });
}

TEST_CASE("a contended lock's holds have their line and their function") {
  for_each_shape_build("one-lock brief", [](const workbench& bench) {
    CHECK(bench.figures(".holds[0].site") == shape_line("hog"));
    CHECK(contains(bench.figures(".holds[0].lock_functions"), "hog ("));
  });
}

TEST_CASE("a lock that has all the work limits the speedup, and its finding names the function") {
  scripted_threads script;
  const std::array workers{&script.add("worker-0"), &script.add("worker-1"),
                           &script.add("worker-2")};
  for (int round = 0; round < 20; ++round)
    for (scripted_threads::thread* each : workers) each->run_locked("lock.c:1", "hog", 2);
  const workbench bench(script.bytes());
  check_hog_found(bench, "site", "lock.c:1");
  CHECK(bench.figures(".forecast.limit.kind") == "lock");
  CHECK(bench.figures("[.repairs[] | select(.gain > 1.7).kind] | sort[]") == "function lock");
}

TEST_CASE("a real lock that has all the work is found, and so are its repairs" * real_timing()) {
  for_each_shape_build("one-lock", [](const workbench& bench) {
    check_hog_found(bench, "location", shape_line("hog"));
    CHECK(bench.figures("[.repairs[] | select(.gain > 1.7).kind] | sort[]") == "function lock");
  });
}

TEST_CASE("the holder is blamed at its own line, whatever wraps the lock") {
  for (const std::string& shape : lock_wrappings)
    for_each_shape_build(shape + " brief", [&](const workbench& bench) {
      const std::string line = shape_line(shape + " culprit");
      check_among(bench, ".holds[].site", line);
      check_woken_by(bench, "culprit at " + line);
      if (shape == "guarded" || shape == "wrapped")
        check_among(bench, ".locks[].site", shape_line(shape + " victim"));
    });
}

TEST_CASE("that holder causes the longest waits, and has the finding" * real_timing()) {
  for (const std::string& shape : lock_wrappings)
    for_each_shape_build(shape, [&](const workbench& bench) {
      const std::string line = shape_line(shape + " culprit");
      CHECK(finding_of(bench, "lock", "location") == line);
      CHECK(bench.figures(longest_waits_cause) == "culprit at " + line);
      if (shape == "guarded" || shape == "wrapped")
        CHECK(bench.figures(".locks[0].site") == shape_line(shape + " victim"));
    });
}

TEST_CASE("a pipeline's critical path covers the run, and has only some of the samples") {
  for_each_shape_build("pipeline brief", [](const workbench& bench) {
    CHECK(bench.figures(".path.length_ns == .elapsed_ns, "
                        "([0, .findings[].at_stake_ns] | add) <= .elapsed_ns") == "true true");
    const auto samples_in = [&](const std::string& option) {
      return std::stoi(
          bench.out("ts-prof --folded " + option + " log | awk '{ n += $NF } END { print n }'"));
    };
    CHECK(samples_in("--critical") < samples_in(""));
    CHECK(contains(bench.out("ts-prof --critical log"), "convert"));
    check_opens_in_threadscope(bench / "log");
  });
}

TEST_CASE("a pipeline's slow stage is named, with its function and those that wait for it") {
  check_stage_found(workbench(scripted_stages(4)));
  CHECK(finding_of(workbench(scripted_stages(1)), "stage", "kind") == "null");
  CHECK(finding_of(workbench(scripted_stages(4, true)), "stage", "text")
            .starts_with(R"(The command "transform" holds)"));
}

TEST_CASE("a real pipeline's slow stage is named, until it is repaired" * real_timing()) {
  for_each_shape_build("pipeline", check_stage_found);
  const workbench bench;
  bench.out("ts-record -o log thread-shapes pipeline repaired");
  CHECK(finding_of(bench, "stage", "kind") == "null");
}

TEST_CASE("wake-ups and holders are also in a folded log and in a ring") {
  for (const std::string& way : folded_and_ring) {
    CAPTURE(way);
    const workbench bench;
    bench.out(way + " -o log thread-shapes pipeline brief");
    CHECK(bench.valid("log").count(id_of("context_wake")) > 0);
    bench.out(way + " -o log thread-shapes guarded brief");
    check_woken_by(bench, "culprit at " + shape_line("guarded culprit"));
    bench.out(way + " -o log wake-ups pipe");
    check_woken_by(bench, "first");
  }
}

TEST_CASE("stages and locks are also found in a folded log and in a ring" * real_timing()) {
  for (const std::string& way : folded_and_ring) {
    CAPTURE(way);
    const workbench bench;
    bench.out(way + " -o log thread-shapes pipeline");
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
  // A thread times one short hold in up to 256, which stands for the others.
  const double holds = std::stod(bench.figures("[.holds[].count] | add"));
  CHECK(std::abs(holds - 4e6) < 4 * 512);
}

TEST_CASE("a recursive lock is blamed on its outermost holder, however its holds nest") {
  const workbench bench;
  bench.out("ts-record -o log thread-shapes recursive");
  CHECK(bench.figures(".holds[0].site") == shape_line("outermost"));
  CHECK(!contains(bench.figures(".holds[].site"), shape_line("inner")));
  CHECK(bench.figures(".holds[0].count >= 19") == "true");
}

TEST_CASE("a program that listens is a server, and its reads from clients say so") {
  const workbench bench;
  bench.out("thread-shapes client & ts-record -o log thread-shapes server brief");
  CHECK(get<"process_account", "is_server">(
            bench.valid("log").all(id_of("process_account")).back()) == 1);
  CHECK(stops_for(bench.valid("log"), tscope::eventlog::stop_detail::client) > 0);
}

TEST_CASE("a server that waits for its clients is told so, and not to be parallel") {
  scripted_threads script;
  script.is_server = true;
  auto& server = script.add("server");
  for (int request = 0; request < 100; ++request) {
    server.wait(3, tscope::eventlog::stop_status::read, "server.c:1",
                tscope::eventlog::stop_detail::client);
    server.run("answer", 2);
  }
  check_clients_found(workbench(script.bytes()));
}

TEST_CASE("a real server that waits for its clients is told so" * real_timing()) {
  const workbench bench;
  bench.out("thread-shapes client & ts-record -o log thread-shapes server");
  check_clients_found(bench);
}

TEST_CASE("a runtime's own wake-ups and locks count, through trace.h") {
  const workbench bench;
  bench.out("TSCOPE_OUTPUT=log scenarios own_wake_up");
  bench.valid("log");
  check_woken_by(bench, "producer");
  CHECK(contains(bench.figures(".caveats[]"), "without having to wait"));
  bench.out("TSCOPE_OUTPUT=log scenarios own_lock");
  bench.valid("log");
  CHECK(bench.figures(R"(.holds[] | select(.site == "slow holder").waiting_caused_ns >= 2e7)") ==
        "true");
}

TEST_CASE("a runtime's own wake-up puts all the work in the span" * real_timing()) {
  const workbench bench;
  bench.out("TSCOPE_OUTPUT=log scenarios own_wake_up");
  CHECK(bench.figures(".span_ns > 0.99 * .work_ns, .span_is") == "true lower_bound");
}

TEST_CASE("the samples and waits of Rust go to its own function and line, and not to `core`") {
  if (skips_without("rustc")) return;
  const workbench bench;
  record_rust_stages(bench, 30);
  CHECK(bench.figures(R"(.path.threads[] | select(.name == "transform").functions[0].name)")
            .starts_with("stages::digits"));
  check_among(bench, ".waits[].site", "stages.rs:7");
}

TEST_CASE("a pipeline in Rust is blamed on its own function" * real_timing()) {
  if (skips_without("rustc")) return;
  const workbench bench;
  record_rust_stages(bench, 100);
  CHECK(finding_of(bench, "stage", "thread") == "transform");
  CHECK(contains(finding_of(bench, "stage", "text"), "It runs stages::digits"));
  CHECK(contains(finding_of(bench, "stage", "text"), "at stages.rs:7"));
}

TEST_SUITE_END();
