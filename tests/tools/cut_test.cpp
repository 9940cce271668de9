#include "tests/support/tool_checks.hpp"

#include <random>
#include <utility>

using namespace tscope::testing;

namespace {

/// Engines that run short bursts at a load which changes over time, with some long runs and GCs.
std::string bursty_log(std::uint16_t engines) {
  std::mt19937 random(7);
  log_builder log;
  for (std::uint16_t engine = 0; engine < engines; ++engine) {
    log.on(engine).add(1, 0, be(4, engine + 1U));
    for (std::uint64_t time = 1000; time < 1'000'000'000;) {
      const std::uint64_t length = random() % 9000 == 0 ? 30'000'000 : random() % 9000;
      const bool is_gc = random() % 4 == 0;
      log.add(time, is_gc ? 9 : 1, is_gc ? "" : be(4, engine + 1U))
          .add_text(time, 19, "step")
          .add(time + length, is_gc ? 10 : 2, is_gc ? "" : stop(engine + 1U));
      time += length + random() % (1000 + time / 3'000'000 % 11 * 4000);
    }
  }
  return log.add_text(500'000'000, 58, "half way").declare(59, 0).bytes();
}

/// Contexts that move round three engines, in small blocks.
std::string migrating_log() {
  log_builder log;
  for (std::uint32_t turn = 0; turn < 600; ++turn) {
    const std::uint32_t context = 1 + turn / 40 * 4 + turn % 4;
    const std::uint64_t time = 1000 + turn * 10'000;
    log.on(static_cast<std::uint16_t>(turn % 3));
    if (turn % 40 < 4) log.add(time, 0, be(4, context));
    log.add(time, 1, be(4, context)).add_text(time + 1000, 19, "working");
    log.add(time + 2000, 34, be(8, turn) + std::string(48, '\0'));
    log.add(time + 3000, 2, stop(context, turn % 40 < 36 ? 3 : 5));
    log.add(time + 4000, 9).add(time + 5000, 10);
  }
  return log.bytes();
}

} // namespace

TEST_SUITE_BEGIN("ts-cut");

TEST_CASE("a window carries over labels, strings, runs, scopes, GCs and counters") {
  log_builder log;
  log.declare(1000, 4, "format_version")
      .declare(1005, 6, "scope_begin")
      .declare(1006, 2, "scope_end")
      .add_text(0, 42, "solve" + be(4, 1));
  log.on(0)
      .add(100, 45, be(2, 0))
      .add(100, 0, be(4, 1))
      .add_text(100, 44, be(4, 1) + "main")
      .add(200, 1, be(4, 1))
      .add(300, 1005, be(4, 1) + be(2, 1));
  log.add_text(400, 19, "before")
      .add_text(1500, 19, "inside")
      .add_text(2000, 19, "after")
      .add(3000, 2, stop(1, 5));
  log.on(1)
      .add(100, 0, be(4, 2))
      .add_text(150, 44, be(4, 2) + "late")
      .add(400, 50, be(4, 0) + be(8, 64))
      .add(500, 9)
      .add(1200, 10)
      .add(1300, 1, be(4, 2))
      .add(1400, 2, stop(2));
  const workbench bench(log.bytes());
  bench.out("ts-cut --from 1us --to 2us -o part log");
  bench.valid("part");
  CHECK(bench.story("part") == lines_of(R"(- string text="solve" id=1
- excerpt from_ns=1000 to_ns=2000
0 engine_create number=0
0 context_create context=1
0 context_label context=1 text="main"
0 context_run context=1
0 scope_begin site="solve" depth=1
1 heap_size set=0 bytes=64
1 gc_begin
1 gc_end
1 context_create context=2
1 context_label context=2 text="late"
1 context_run context=2
1 context_stop context=2 status=yield
0 message text="inside"
0 scope_end site="solve" depth=1
0 context_stop context=1 status=log_end
)"));
}

TEST_CASE("any window and choice of engines is valid, and adjacent cuts add up to the whole") {
  for (const std::string program :
       {"TSCOPE_ENGINES=4 scenarios stress 1 100 steady", "green-threads 3 12"}) {
    CAPTURE(program);
    const workbench bench;
    bench.out("TSCOPE_OUTPUT=log " + program);
    const loaded_log whole(bench / "log");
    std::vector<std::uint64_t> busy(whole.engines());
    std::uint64_t from = 0;
    for (const std::size_t thirds : {1U, 2U, 3U}) {
      const std::uint64_t to = thirds == 3
                                   ? whole.events().back().time + 1
                                   : whole.events()[whole.events().size() * thirds / 3].time;
      bench.out(fmt::format("ts-cut --from {0}ns --to {1}ns -o part log; ts-cut --from {0}ns "
                            "--engine 0,2 -o some log",
                            std::exchange(from, to), to));
      const loaded_log part = bench.valid("part");
      for (std::uint16_t engine = 0; engine < static_cast<std::uint16_t>(whole.engines()); ++engine)
        busy[engine] += busy_time(part, engine);
      CHECK(busy_time(bench.valid("some"), 1) == 0);
    }
    for (std::uint16_t engine = 0; engine < static_cast<std::uint16_t>(whole.engines()); ++engine)
      CHECK(busy[engine] == busy_time(whole, engine));
  }
}

TEST_CASE("in every tool, a time with a minus counts back from the log's end") {
  const workbench bench(migrating_log());
  const std::uint64_t end = loaded_log(bench / "log").events().back().time;
  const std::string plain = fmt::format(" --from {}ns --to {}ns log", end - 900'000, end - 1000);
  for (const std::string tool : {"ts-dump", "ts-cut -o -", "ts-stat --json"}) {
    CAPTURE(tool);
    CHECK(bench.out(tool + " --from -0.9ms --to -1us log") == bench.out(tool + plain));
  }
  CHECK(bench.out("ts-dump --from -1000s log") == bench.out("ts-dump log"));
  CHECK(bench.sh("ts-dump --from -1us --to -2us log").status == 2);
  CHECK(bench.sh("ts-dump --follow --from -1us log").status == 2);
}

TEST_CASE("markers give a window, whose times can start at zero") {
  const workbench bench;
  bench.out("TSCOPE_OUTPUT=log " + built("examples/sort") +
            " 100000; ts-cut --from-marker sort --to-marker check -o part log; ts-cut "
            "--from-marker sort --start-at-zero -o early log");
  const loaded_log whole(bench / "log");
  CHECK(bench.valid("part").texts(id_of("marker")) == strings{"sort"});
  CHECK(bench.valid("part").count(id_of("conjunction_end")) ==
        whole.count(id_of("conjunction_end")));
  const auto wall_clock_of_sort = [](const loaded_log& log, std::size_t index) {
    const event wall = log.all(id_of("wall_clock")).at(0);
    return get<"wall_clock", "seconds">(wall) * 1'000'000'000 +
           get<"wall_clock", "nanoseconds">(wall) + log.all(id_of("marker")).at(index).time;
  };
  const loaded_log early = bench.valid("early");
  CHECK(early.all(id_of("marker")).at(0).time < 1000);
  CHECK(wall_clock_of_sort(early, 0) == wall_clock_of_sort(whole, 1));
  check_one_warning(bench.sh("ts-cut --from-marker nowhere -o out log"), {"no marker \"nowhere\""});
  check_one_warning(bench.sh("ts-cut --from 1000s -o out log"), {"before the window starts"});
  check_one_warning(bench.sh("ts-cut --engine 900 -o out log"), {"no engine 900"});
}

TEST_CASE(
    "with no window, a sound log keeps every event, and unknown and grown ones byte for byte") {
  const workbench bench(log_builder()
                            .on(0)
                            .add(5, 0, be(4, 1) + "grown")
                            .add(6, 1015, "not ours")
                            .add_text(7, 900, "\xff\x01")
                            .bytes());
  bench.out("ts-cut -o copy log; TSCOPE_OUTPUT=ours scenarios stress 2 200 steady; ts-cut -o same "
            "ours; ts-cut --to 7ns -o part log");
  CHECK(bench.out("ts-dump copy") == bench.out("ts-dump log"));
  CHECK(loaded_log(bench / "copy").events().at(0).payload() == be(4, 1) + "grown");
  CHECK(bench.story("--event excerpt,unknown part") ==
        strings{"- excerpt from_ns=0 to_ns=7",
                "0 unknown id=1015 description=\"event\" payload=\"not ours\""});
  CHECK(bench.lines("ts-dump same | sort") == bench.lines("ts-dump ours | sort"));
}

TEST_CASE("a cut or damaged log is repaired") {
  const workbench bench;
  const std::string whole = migrating_log();
  std::mt19937 random(5);
  for (int round = 0; round < 8; ++round) {
    std::string broken = whole.substr(0, whole.size() / 2 + random() % (whole.size() / 2));
    for (int hole = 0; hole < round % 4; ++hole)
      broken.replace(5000 + random() % (broken.size() - 9000), 3000, 3000,
                     round % 2 == 0 ? '\0' : '\xee');
    write_file(bench / "broken", broken);
    CHECK(bench.sh("ts-cut -o repaired broken").status == 3);
    CHECK(bench.valid("repaired").messages().size() > 50);
  }
}

TEST_CASE("an overview fits, says what it is, and keeps busy time right in every hundredth" *
          large_log()) {
  const workbench bench(bursty_log(2));
  bench.out("ts-cut --fit 400K -o overview log");
  CHECK(std::filesystem::file_size(bench / "overview") <= 400'000);
  const loaded_log whole(bench / "log");
  const loaded_log overview = bench.valid("overview");
  check_opens_in_threadscope(overview.path());
  CHECK(contains(overview.texts(id_of("runtime_message")).at(0), "overview"));
  CHECK(overview.texts(id_of("marker")) == strings{"half way"});
  const std::uint64_t hundredth = whole.events().back().time / 100;
  for (std::uint16_t engine = 0; engine < 2; ++engine) {
    CHECK(busy_time(overview, engine) == busy_time(whole, engine));
    for (std::uint64_t from = 0; from < 99 * hundredth; from += hundredth * 7 / 10) {
      const auto share = [&](const loaded_log& log) {
        return static_cast<double>(busy_time(log, engine, from, from + hundredth)) /
               static_cast<double>(hundredth);
      };
      REQUIRE(std::abs(share(overview) - share(whole)) <= 0.02);
    }
  }
  const outcome refused = bench.sh("ts-cut --fit 20K -o tiny log");
  check_one_warning(refused, {"needs about --fit"});
  CHECK(!std::filesystem::exists(bench / "tiny"));
}

TEST_CASE("an overview first drops only per-spark detail") {
  const workbench bench;
  bench.out(
      "TSCOPE_ENGINES=2 TSCOPE_OUTPUT=log scenarios fib 18; ts-cut --fit 100K -o overview log");
  const loaded_log whole(bench / "log");
  const loaded_log overview = bench.valid("overview");
  CHECK(overview.count(id_of("overview")) == 1);
  CHECK(overview.count(id_of("spark_create")) == 0);
  CHECK(overview.count(id_of("context_run")) == whole.count(id_of("context_run")));
  CHECK(overview.final_counters().created == whole.final_counters().created);
}

TEST_SUITE_END();
