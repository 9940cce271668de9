#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

void check_example(const std::string& name, const std::string& size,
                   const std::string& expected_output) {
  for (const unsigned engines : {1U, 2U, 8U}) {
    CAPTURE(engines);
    const traced_run run({built("examples/" + name), size},
                         {fmt::format("TSCOPE_ENGINES={}", engines)});
    CHECK(contains(run.result.out, expected_output));
    CHECK(run.result.err == "");
    CHECK(run.log.engines() == engines);
    CHECK(run.log.count(id_of("spark_create")) > 0);
    check_valid(run.log);
    if (engines == 8) check_opens_in_threadscope(run.log.path());
  }
}

} // namespace

TEST_SUITE_BEGIN("examples");

TEST_CASE("mandelbrot satisfies the real readers") {
  check_example("mandelbrot", "360", "drew 360 x 300 pixels");
}

TEST_CASE("sort satisfies the real readers") {
  check_example("sort", "400000", "sorted 400000 numbers");
}

TEST_CASE("pipeline satisfies the real readers") {
  check_example("pipeline", "5", "add up to 346850947\n");
}

TEST_CASE("word-count's repair moves its loading into conjuncts") {
  const traced_run slow({built("examples/word-count")});
  const traced_run repaired({built("examples/word-count"), "repaired"});
  check_valid(repaired.log);
  CHECK(repaired.result.out == slow.result.out);
  CHECK(repaired.log.count(id_of("spark_create")) == 2 * slow.log.count(id_of("spark_create")));
}

TEST_CASE("collatz's repair counts the same steps") {
  const scratch folder;
  CHECK(folder.run({built("examples/collatz"), "1"}).out == "131434424 steps\n");
  CHECK(folder.run({built("examples/collatz"), "3", "repaired"}).out == "131434424 steps\n");
}

TEST_CASE("log-digest's repair finds the same errors") {
  const scratch folder;
  const std::string found = folder.run({built("examples/log-digest")}).out;
  CHECK(found.ends_with(" errors\n"));
  CHECK(folder.run({built("examples/log-digest"), "repaired"}).out == found);
}

TEST_CASE("the log of the runtime in C has its contexts, collections and heap") {
  for (const unsigned engines : {1U, 2U, 8U}) {
    CAPTURE(engines);
    const traced_run run({built("examples/green-threads"), std::to_string(engines), "20"});
    const loaded_log& log = run.log;
    check_valid(log);
    if (engines == 2) check_opens_in_threadscope(log.path());
    CHECK(log.engines() == engines);
    CHECK(log.count(id_of("context_label")) == 6);
    CHECK(log.count(id_of("gc_stats")) >= 3);
    CHECK(log.count(id_of("gc_begin")) == engines * log.count(id_of("gc_stats")));

    std::uint64_t copied = 0;
    for (const event& each : log.all(id_of("gc_stats"))) copied += get<"gc_stats", "copied">(each);
    std::map<std::uint16_t, std::uint64_t> by_engine;
    for (const event& each : log.all(id_of("heap_allocated")))
      by_engine[each.engine] = get<"heap_allocated", "bytes">(each);
    std::uint64_t allocated = 0;
    for (const auto& [engine, bytes] : by_engine) allocated += bytes;
    CHECK(run.result.out ==
          fmt::format("sum 216003600000\ncollections {}\ncopied {}\nallocated {}\n",
                      log.count(id_of("gc_stats")), copied, allocated));
  }
}

TEST_CASE("the picture is the same on any number of engines") {
  const scratch folder;
  for (const std::string engines : {"1", "8"})
    REQUIRE(folder
                .run({built("examples/mandelbrot"), "240", engines + ".ppm"},
                     {"TSCOPE_ENGINES=" + engines})
                .status == 0);
  CHECK(read_file(folder / "1.ppm").size() == 15 + 240 * 200 * 3);
  CHECK(read_file(folder / "1.ppm") == read_file(folder / "8.ppm"));
}

TEST_CASE("a window, a repair and a merge of real runs open in ThreadScope") {
  if (skips_without_threadscope()) return;
  const workbench bench;
  bench.out("TSCOPE_ENGINES=4 TSCOPE_OUTPUT=a scenarios stress 1 400 steady\n"
            "TSCOPE_OUTPUT=b green-threads 3 12; ts-merge -o merged a b a");
  for (const std::string name : {"a", "b"}) {
    const loaded_log whole(bench / name);
    const auto after = [&](std::size_t fifths) {
      return whole.events()[whole.events().size() * fifths / 5].time;
    };
    bench.out(fmt::format("ts-cut --from {}ns --to {}ns -o part {}", after(2), after(3), name));
    check_opens_in_threadscope(bench / "part");
  }
  std::string broken = read_file(bench / "a");
  broken.resize(broken.size() * 3 / 4);
  write_file(bench / "broken", broken.replace(broken.size() / 2, 3000, 3000, '\xee'));
  CHECK(bench.sh("ts-cut -o repaired broken").status == 3);
  for (const std::string name : {"repaired", "merged"}) check_opens_in_threadscope(bench / name);
}

TEST_CASE("the check on ThreadScope can fail") {
  if (skips_without_threadscope()) return;
  const traced_run run(scenario("numbers", {"1"}));
  const std::string whole = read_file(run.log.path());
  write_file(run.folder / "empty.eventlog", whole.substr(0, whole.find("datb") + 4) + "\xff\xff");
  CHECK(run.folder.run({source("tests/support/open-in-viewer"), "empty.eventlog"}).status != 0);
}

TEST_SUITE_END();
