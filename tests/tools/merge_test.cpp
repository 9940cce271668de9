#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

/// A process that starts at `second` by the wall clock, and has the same numbers as every other.
log_builder process_at(std::uint64_t second, const std::string& name) {
  log_builder log;
  log.add(0, 25, be(4, 0) + be(2, 2))
      .add(500, 43, be(4, 0) + be(8, second) + be(4, 500))
      .add(500, 27, be(4, 0) + be(2, 0))
      .add_text(500, 42, name + be(4, 1));
  return log.on(0)
      .add(600, 55, be(8, 1) + be(2, 0) + be(8, 77))
      .add(1000, 0, be(4, 1))
      .add(1000, 1, be(4, 1))
      .add(2000, 104, be(8, 1) + be(4, 1))
      .add(3000, 2, stop(1));
}

} // namespace

TEST_SUITE_BEGIN("ts-merge");

TEST_CASE("logs are aligned by wall clock, and renumbered") {
  const workbench bench(process_at(102, "later").bytes(), "a");
  write_file(bench / "b", process_at(100, "sooner").bytes());
  bench.out("ts-merge -o all a b");
  bench.valid("all");
  CHECK(bench.lines(
            "ts-dump --event set_join,thread_create,context_run,future_create all | tr -s ' '") ==
        lines_of(R"( 0.000000500 - set_join set=1 member=1
 0.000000600 1 thread_create task=0x1000000000001 on=1 tid=4294967373
 0.000001000 1 context_run context=3
 0.000002000 1 future_create future=0x1000000000001 site="sooner"
 2.000000500 - set_join set=0 member=0
 2.000000600 0 thread_create task=0x1 on=0 tid=77
 2.000001000 0 context_run context=1
 2.000002000 0 future_create future=0x1 site="later"
)"));
}

TEST_CASE("a wall clock that leaves most of the timeline blank is pointed out") {
  const workbench bench(process_at(100, "first").bytes(), "a");
  write_file(bench / "soon", process_at(130, "second").bytes());
  write_file(bench / "late", process_at(700, "second").bytes());
  CHECK(!contains(bench.sh("ts-merge -o all a soon").err, "blank"));
  const outcome result = bench.sh("ts-merge -o all late a");
  CHECK(result.status == 0);
  CHECK_MESSAGE(contains(result.err, "late starts 600 s after the earlier inputs have ended"),
                result.err);
}

TEST_CASE("real runs merge into a log that the real readers take, even a log with itself") {
  const workbench bench;
  bench.out("TSCOPE_ENGINES=3 TSCOPE_OUTPUT=a scenarios stress 1 100 steady & TSCOPE_OUTPUT=b "
            "green-threads 2 12; wait; ts-merge -o all a b a; ts-merge -o again all b");
  const loaded_log a(bench / "a");
  const loaded_log b(bench / "b");
  const loaded_log all = bench.valid("all");
  CHECK(all.engines() == 2 * a.engines() + b.engines());
  CHECK(all.events().size() == 2 * a.events().size() + b.events().size());
  CHECK(busy_time(all, static_cast<std::uint16_t>(a.engines() + 1)) == busy_time(b, 1));
  bench.valid("again");
}

TEST_CASE("inputs that disagree about an id are translated, or refused") {
  const workbench bench(process_at(1, "a")
                            .declare(700, 1, "apples")
                            .add(4000, 700, "a")
                            .add(4000, 3, be(4, 1) + "x")
                            .bytes(),
                        "a");
  write_file(bench / "b", process_at(2, "b").declare(700, 2, "pears").add(4000, 700, "bb").bytes());
  write_file(bench / "c", process_at(3, "c").add(4000, 3, be(4, 1) + "yy").bytes());
  bench.out("ts-merge -o all a b");
  CHECK(bench.story("--event unknown all") ==
        strings{R"(0 unknown id=700 description="apples" payload="a")",
                R"(1 unknown id=2000 description="pears" payload="bb")"});
  CHECK(loaded_log(bench / "all").all(id_of("context_runnable")).at(0).payload() == be(4, 1) + "x");
  const outcome refused = bench.sh("ts-merge -o none a c");
  CHECK(refused.status == 1);
  check_one_warning(refused, {"cannot merge c", "event 3"});
}

TEST_CASE(
    "an old log gets a set of its own, today's statuses, and a warning for its missing clock") {
  const workbench bench(process_at(1, "a").bytes(), "a");
  write_file(bench / "old", log_builder()
                                .on(0)
                                .add(10, 0, be(4, 1))
                                .add(10, 1, be(4, 1))
                                .add(20, 2, be(4, 1) + be(2, 4))
                                .bytes());
  check_one_warning(bench.sh("ts-merge -o all a old"), {"old has no wall clock"});
  bench.valid("all");
  CHECK(bench.story("--to 100ns --event set_join,context_stop all") ==
        strings{"- set_join set=1 member=1", "1 context_stop context=3 status=mvar"});
}

TEST_SUITE_END();
