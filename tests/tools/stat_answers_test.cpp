// What ts-stat answers, and what it owns up to not knowing, on threads whose every time is known.
#include "tests/support/scripted_threads.hpp"
#include "tests/support/simulated_run.hpp"
#include "tests/support/tool_checks.hpp"

#include <fmt/format.h>

#include <random>

using namespace tscope::testing;
using tscope::eventlog::stop_detail;
using tscope::eventlog::stop_status;

namespace {

/// A quarter of the work is in a serial load, and the rest is shared.
std::string load_then_pool(unsigned threads, unsigned cpus) {
  scripted_threads script;
  script.cpus = cpus;
  auto& main = script.add("main");
  main.run("load", 100);
  for (unsigned each = 0; each < threads; ++each) {
    auto& worker = script.add("worker-" + std::to_string(each));
    worker.wait_for(main, "pool.c:1");
    worker.run("score", 300 / threads);
  }
  return script.bytes();
}

double figure_of(const workbench& bench, const std::string& filter, const std::string& arguments) {
  return std::stod(bench.figures(filter, arguments));
}

} // namespace

TEST_SUITE_BEGIN("ts-stat-answers");

TEST_CASE("beside random timers, helpers and killed threads, path and what-if are the workers'") {
  for (unsigned seed = 0; seed < 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) { return static_cast<unsigned>(random() % limit); };
    scripted_threads script;
    script.cpus = 16;
    const std::array workers{&script.add("a"), &script.add("b")};
    std::array<unsigned, 2> work{};
    for (unsigned turn = 0; turn < 10; ++turn) {
      const unsigned time = 20 + below(60);
      workers.at(turn % 2)->wait_for(*workers.at(1 - turn % 2), "turn.c:1");
      workers.at(turn % 2)->run(turn % 2 == 0 ? "first" : "second", time);
      work.at(turn % 2) += time;
    }
    const unsigned whole = work[0] + work[1];
    // Each of these ends after the workers do, and the first is joined.
    for (unsigned count = 0; count < 3; ++count) {
      auto& timer = script.add("timer-" + std::to_string(count));
      const stop_status why = below(2) == 0 ? stop_status::sleep : stop_status::read;
      for (const unsigned period = 1 + below(90); timer.milliseconds() <= whole;)
        timer.wait(std::min(period, whole + 1 - timer.milliseconds()), why, "timer.c:1");
      if (count == 0)
        workers[1]->wait_for(timer, "join.c:1", stop_status::blocked, stop_detail::join);
    }
    if (seed % 2 == 0) {
      auto& daemon = script.add("daemon");
      daemon.run("spin", whole - 5);
      daemon.be_killed();
    }
    const workbench bench(script.bytes());
    if (seed % 2 != 0)
      CHECK(
          bench.figures(
              R"(.path.threads | map(select(.time_ns > 2e6)) | sort_by(.name)[] | .name, (.on_cpu_ns / 1e6 | round))") ==
          fmt::format("a (main) {} b {}", work[0], work[1]));
    CHECK(bench.figures(".waits[0].site") == "turn.c:1");
    CHECK(figure_of(bench, ".what_if.gain", "--what-if first=4 log") ==
          doctest::Approx((whole + 1) / (work[0] / 4.0 + work[1] + 1)).epsilon(0.01));
  }
}

TEST_CASE("a reader that hardly runs is on the path if workers wait for it") {
  scripted_threads script;
  auto& reader = script.add("reader");
  auto& worker = script.add("worker");
  for (int block = 0; block < 50; ++block) {
    reader.wait(10, stop_status::read, "read.c:1");
    worker.wait_for(reader, "queue.c:1");
    worker.run("compress", 5);
  }
  const workbench bench(script.bytes());
  CHECK(bench.figures(".path.threads[0].name, .path.outside_ns > 0.9 * .elapsed_ns") ==
        "reader (main) true");
  CHECK(figure_of(bench, ".what_if.gain", "--what-if compress=4 log") < 1.05);
}

TEST_CASE("a pool with a thread for each CPU hides what more cores would do") {
  const workbench bench(load_then_pool(2, 2));
  CHECK(bench.figures(
            ".speedup[] | .expected, .low, .high | if . then . * 10 | round / 10 else . end",
            "--cores 2,12 log") == "1.6 1.6 1.6 null 1.6 3.2");
  CHECK(bench.figures(".forecast | .enough_cores, .limit.kind") == "null pool");
  const std::string screen = bench.out("ts-stat log | tr -s ' \n' ' '");
  CHECK(contains(screen, "cannot tell what more cores would do"));
  CHECK(!contains(screen, "gain little"));
  CHECK(bench.figures(".repairs[0].name") == "score");
  CHECK(bench.figures(".repairs[0].name", "--cores 12 log") == "load");
  CHECK(workbench(load_then_pool(2, 8)).figures(".speedup[-1].expected * 10 | round") == "16");
}

TEST_CASE("stages of one program in a pipeline are no pool") {
  scripted_threads script;
  script.cpus = 2;
  script.is_tree = true;
  auto& packer = script.add("gzip -1");
  auto& unpacker = script.add("gzip -d");
  for (int block = 0; block < 50; ++block) {
    packer.run("[gzip]", 10);
    unpacker.wait_for(packer, "read.c:1", stop_status::read, stop_detail::own_pipe);
    unpacker.run("[gzip]", 6);
  }
  CHECK(workbench(script.bytes()).figures(".forecast | .enough_cores, .limit.name") == "2 gzip -1");
}

TEST_CASE("a span of threads is never exact, since a queue that does not block leaves no edge") {
  CHECK(workbench(load_then_pool(2, 8)).figures(".span_is") == "lower_bound");
}

TEST_CASE("two stages that take turns at a small pipe are told so") {
  scripted_threads script;
  auto& maker = script.add("maker");
  auto& user = script.add("user");
  for (int frame = 0; frame < 20; ++frame) {
    maker.run("make", 10);
    user.wait_for(maker, "use.c:1", stop_status::read, stop_detail::own_pipe);
    user.run("use", 9);
    maker.wait_for(user, "make.c:1", stop_status::write, stop_detail::own_pipe);
    user.run("use", 1);
  }
  const workbench bench(script.bytes());
  CHECK(bench.figures(".findings[] | .kind, .site") == "turns make.c:1");
  CHECK(contains(bench.figures(".findings[0].text"), "a pipe that is too small"));
}

TEST_CASE("threads take turns though their parent waits at the same site for the whole run") {
  scripted_threads script;
  auto& parent = script.add("parent");
  parent.run("start", 20);
  std::vector<scripted_threads::thread*> backends;
  for (const char* name : {"backend 1", "backend 2", "backend 3", "backend 4"})
    backends.push_back(&script.add(name));
  auto* last = &parent;
  for (int round = 0; round < 20; ++round)
    for (auto* each : backends) {
      each->wait_for(*std::exchange(last, each), "latch.c:1");
      each->run("update", 5);
    }
  parent.wait_for(*last, "latch.c:1");
  CHECK(workbench(script.bytes()).figures(".findings[0] | .kind, .site") == "turns latch.c:1");
}

TEST_CASE("one long turn among many short ones is no taking of turns") {
  scripted_threads script;
  auto& first = script.add("first");
  auto& second = script.add("second");
  for (int round = 0; round < 20; ++round) {
    first.run("update", round == 10 ? 300 : 2);
    second.wait_for(first, "latch.c:1");
    second.run("update", 8);
    first.wait_for(second, "latch.c:1");
  }
  CHECK(workbench(script.bytes()).figures(R"(any(.findings[]; .kind == "turns"))") == "false");
}

TEST_CASE("a thread that helps with the start and then waits for the end makes no stage") {
  scripted_threads script;
  auto& solver = script.add("solver");
  auto& events = script.add("events");
  for (int round = 0; round < 12; ++round) {
    solver.run("connect", 1);
    events.wait_for(solver, "loop.c:1");
  }
  solver.run("solve", 400);
  events.wait_for(solver, "loop.c:1");
  CHECK(workbench(script.bytes()).figures(".findings[0].kind") == "serial");
}

TEST_CASE("threads that starve at a lock are no idle helpers") {
  scripted_threads script;
  script.add("greedy").run("rehash", 400);
  auto& starved = script.add("starved");
  for (int attempt = 0; attempt < 4; ++attempt) {
    starved.wait(99, stop_status::blocked, "table.c:1", stop_detail::lock);
    starved.run("retry", 1);
  }
  CHECK(workbench(script.bytes()).figures(".findings[0] | .kind, .site") == "lock table.c:1");
}

TEST_CASE("a few brief waits for each other are no turns, though threads never overlap") {
  scripted_threads script;
  auto& first = script.add("first");
  auto& second = script.add("second");
  for (int round = 0; round < 10; ++round) {
    first.run("greet", 1);
    second.wait_for(first, "hello.c:1");
    second.run("greet", 1);
    first.wait_for(second, "hello.c:1");
  }
  for (int round = 0; round < 10; ++round)
    for (auto* each : {&first, &second}) each->run_locked("table.c:1", "rehash", 30);
  CHECK(workbench(script.bytes()).figures(".findings[].kind") == "lock");
}

TEST_CASE("a stage that sleeps is not called busy") {
  scripted_threads script;
  auto& client = script.add("client");
  auto& server = script.add("server");
  for (int request = 0; request < 40; ++request) {
    client.wait(8, stop_status::sleep, "client.c:1");
    server.wait_for(client, "server.c:1");
    server.run("answer", 2);
  }
  CHECK(contains(workbench(script.bytes()).figures(".findings[0].text"), "it is mostly asleep"));
}

TEST_CASE("a folded stretch has its own work, though a timer or a window ends inside it") {
  scripted_threads script;
  auto& timer = script.add("timer");
  for (int tick = 0; tick < 10; ++tick) timer.time_out(10, "tick.c:1");
  script.add("worker").fold_run(100, 20);
  const workbench bench(script.bytes());
  CHECK(bench.figures("[.work_ns, .span_ns] | map(. / 1e6 | round) | tostring") == "[20,20]");
  CHECK(bench.out("ts-stat --json --to 50ms log | jq '.work_ns / 1e6 | round'") == "10\n");
}

TEST_CASE("a wait that another process may have ended is not the outside world's") {
  for (const bool is_tree : {false, true}) {
    scripted_threads script;
    script.is_tree = is_tree;
    script.add("busy").run("work", 400);
    auto& reader = script.add("reader");
    for (int round = 0; round < 10; ++round) {
      reader.wait(20, stop_status::read, "read.c:1");
      reader.run("parse", 10);
    }
    CHECK(workbench(script.bytes()).figures(".waits[0].caused_by") ==
          (is_tree ? "null" : "the outside world"));
  }
}

TEST_CASE("time-outs of a thread that then waits again do not set the pace") {
  scripted_threads script;
  auto* holder = &script.add("first");
  auto* waiter = &script.add("second");
  for (int turn = 0; turn < 60; ++turn, std::swap(holder, waiter)) {
    holder->run("interpret", 6);
    waiter->time_out(5, "gil.c:1");
    waiter->wake(*holder);
    waiter->wait_for(*holder, "gil.c:1");
  }
  CHECK(figure_of(workbench(script.bytes()), ".what_if.gain", "--what-if interpret=2 log") > 1.9);
}

TEST_CASE("a gain is a range if the log cannot tell who sets the pace of the input") {
  scripted_threads script;
  script.is_tree = true;
  auto& server = script.add("server");
  auto& client = script.add("client");
  server.run("start", 1);
  for (int request = 0; request < 50; ++request) {
    server.run("answer", 10);
    client.wait(9, stop_status::read, "client.c:1");
    client.run("ask", 1);
  }
  const workbench bench(script.bytes());
  CHECK(bench.figures(".what_if | .gain < 1.1, .most_gain > 1.9", "--what-if answer=2 log") ==
        "true true");
  CHECK(bench.figures(".forecast.hot_in_vain") == "null");
}

TEST_CASE("waits for a lock cost nothing while every CPU has other work") {
  for (const unsigned others : {0U, 2U}) {
    scripted_threads script;
    script.cpus = 2;
    auto& first = script.add("first");
    auto& second = script.add("second");
    for (int round = 0; round < 40; ++round)
      (round % 2 == 0 ? first : second).run_locked("table.c:1", "insert", 5);
    for (unsigned each = 0; each < others; ++each) script.add("other").run("sum", 200);
    second.wait(others * 200, stop_status::sleep, "end.c:1");
    CHECK(contains(workbench(script.bytes()).figures(".findings[].kind"), "lock") == (others == 0));
  }
}

TEST_CASE("a pipeline that was recorded on one CPU is no pool of one") {
  scripted_threads script;
  script.cpus = 1;
  script.add("packer").run("pack", 300);
  script.add("sorter").run("sort", 200);
  CHECK(figure_of(workbench(script.bytes()), ".speedup[0].expected", "log") ==
        doctest::Approx(500.0 / 300).epsilon(0.01));
}

TEST_CASE("a module without symbols is no repair") {
  scripted_threads script;
  auto& main = script.add("main");
  main.run("[libz.so.1]", 300);
  main.run("<tracer>", 50);
  main.run("parse", 100);
  const workbench bench(script.bytes());
  CHECK(bench.figures(".repairs[].name") == "parse");
  CHECK(bench.figures(".what_if.faster[0].work_ns / 1e6 | round", "--what-if libz.so.1=2 log") ==
        "300");
  CHECK(bench.figures(".forecast.lacking_symbols").starts_with("libz.so.1 has 66.7% of the work"));
}

TEST_CASE("a what-if takes a function as people type it, and lists those that it could be") {
  scripted_threads script;
  auto& main = script.add("main");
  for (const char* name : {"long shop.Hot.price(long)", "a::run", "b::run", "run_all",
                           "load.constprop.0", "crate::score::h0123456789abcdef"})
    main.run(name, 100);
  const workbench bench(script.bytes());
  for (const std::string name :
       {"price", "Hot.price", "Hot.price(long)", "long shop.Hot.price(long)", "a::run", "a::run()",
        "load", "score"})
    CHECK_MESSAGE(bench.figures(".what_if.faster[0].work_ns / 1e6 | round",
                                "--what-if '" + name + "=2' log") == "100",
                  name);
  const outcome several = bench.sh("ts-stat --what-if run=2 log");
  CHECK(several.status == 2);
  CHECK(contains(several.err, "a::run, b::run"));
}

TEST_CASE("a reader waits for writers alone, and a writer for readers too") {
  scripted_threads script;
  auto& writer = script.add("writer");
  writer.run_locked("write.c:1", "update", 100);
  script.add("early").read_from(101, "early.c:1", 40);
  // It gets a CPU only after the other reader has finished.
  script.add("late").read_from(150, "late.c:1", 10);
  writer.run("plan", 55);
  writer.run_locked("again.c:1", "update", 1);
  const workbench bench(script.bytes());
  CHECK(bench.figures(".waits | sort_by(.site)[] | .site, .caused_by") ==
        "again.c:1 late at late.c:1 early.c:1 writer (main) at write.c:1 "
        "late.c:1 writer (main) at write.c:1");
  CHECK(bench.figures(".holds | sort_by(.site)[] | .site, (.waiting_caused_ns / 1e6 | round)") ==
        "again.c:1 0 early.c:1 0 late.c:1 5 write.c:1 251");
}

TEST_CASE("a window in the middle of a hold has its holder and its waiter, also after ts-cut") {
  scripted_threads script;
  auto& marker = script.add("marker");
  auto& holder = script.add("holder");
  auto& victim = script.add("victim");
  holder.run_locked("hold.c:1", "rebuild", 300);
  victim.run("serve", 10);
  victim.run_locked("want.c:1", "serve", 10);
  for (const char* text : {"begin", "end"}) {
    marker.wait(100, stop_status::sleep, "mark.c:1");
    marker.mark(text);
  }
  const workbench bench(script.bytes());
  const std::string markers = "--from-marker begin --to-marker end ";
  bench.out("ts-cut " + markers + "-o part log; ts-report " + markers + "-o page log");
  bench.valid("part");
  for (const std::string& arguments :
       {std::string("--from 100ms --to 200ms log"), markers + "log", std::string("part")}) {
    CAPTURE(arguments);
    CHECK(bench.figures(".elapsed_ns, (.holds[0] | .site, .waiting_caused_ns), (.waits[0] | .site, "
                        ".caused_by), .findings[0].site",
                        arguments) ==
          "100000000 hold.c:1 100000000 want.c:1 holder at hold.c:1 hold.c:1");
  }
  for (const std::string tool : {"ts-dump ", "ts-prof "})
    CHECK(bench.out(tool + markers + "log") == bench.out(tool + "--from 100ms --to 200ms log"));
}

TEST_CASE("a window inside a team's loop scales as the loop does, also after ts-cut") {
  const workbench bench(simulated_run([](strand& self) {
                          self.team("team.c:3", {{80'000'000, 80'000'000}});
                        }).bytes());
  bench.out("ts-cut --from 20ms --to 60ms -o part log");
  for (const std::string arguments : {"log", "--from 20ms --to 60ms log", "part"})
    CHECK_MESSAGE(bench.figures("(.speedup[0].expected | round), .sites[0].site",
                                "--cores 16 " + arguments) == "16 team.c:3",
                  arguments);
}

TEST_CASE("the first screen leads with the answer, and keeps the tables behind options") {
  const std::string screen = workbench(load_then_pool(2, 8)).out("ts-stat log");
  std::size_t reached = 0;
  for (const char* part : {"\nWork fills", "\n1. ", "\nRepairs", "\nSpeedup", "\nCritical path"}) {
    reached = screen.find(part, reached);
    REQUIRE_MESSAGE(reached != std::string::npos, part, " is out of order in\n", screen);
  }
  for (const char* jargon : {"span", "engine", "context", "runnable"})
    CHECK(!contains(screen, jargon));
}

TEST_SUITE_END();
