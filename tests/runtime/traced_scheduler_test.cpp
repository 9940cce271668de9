#include "tests/support/checks.hpp"

using namespace tscope::testing;

TEST_SUITE_BEGIN("traced-scheduler");

TEST_CASE("every spark is created once and then run, stolen or taken back") {
  for (const unsigned engines : {1U, 2U, 8U}) {
    const traced_run run(scenario("fib", {"17"}), {fmt::format("TSCOPE_ENGINES={}", engines)});
    const loaded_log& log = run.log;
    check_valid(log);
    constexpr std::size_t forks = 2583;
    CHECK(log.engines() == engines);
    CHECK(log.count(id_of("conjunction_begin")) == forks);
    CHECK(log.count(id_of("conjunct_end")) == 2 * forks);
    CHECK(log.count(id_of("conjunction_end")) == forks);
    CHECK(log.count(id_of("spark_create")) == forks);
    const std::size_t converted = log.count(id_of("spark_run")) + log.count(id_of("spark_steal"));
    CHECK(log.count(id_of("context_for_sparks")) == converted);
    CHECK(log.count(id_of("spark_fizzle")) == forks - converted);
    CHECK(log.final_counters().created == forks);
    CHECK(log.final_counters().converted == converted);
    CHECK(log.final_counters().fizzled == forks - converted);
    CHECK(log.final_counters().remaining == 0);
  }
}

TEST_CASE("conjunctions and futures get the site of their call") {
  const traced_run run(scenario("sites"));
  strings sites;
  for (const event& each : run.log.events())
    if (each.kind == id_of("conjunction_begin") || each.kind == id_of("future_create"))
      sites.push_back(run.log.name(get<"future_create", "site">(each)));
  CHECK(sites == lines_of(run.result.out));
}

TEST_CASE("a full deque shows as overflowed sparks") {
  const traced_run run(scenario("full_deque"));
  check_valid(run.log);
  CHECK(run.log.count(id_of("spark_overflow")) == 5000 - 4096);
  CHECK(run.log.final_counters().overflowed == 5000 - 4096);
  CHECK(run.log.count(id_of("conjunct_end")) == 10'000);
}

TEST_CASE("a folded log counts every spark, also while the flusher takes held forks") {
  const traced_run run(scenario("fib", {"24"}), {"TSCOPE_GRAIN=100us", "TSCOPE_ENGINES=3"});
  check_valid(run.log);
  CHECK(run.log.final_counters().created == 75024);
  const traced_run ended(scenario("end_beside_held_forks", {"return"}), {"TSCOPE_GRAIN=100ms"});
  check_valid(ended.log);
  CHECK(ended.log.final_counters().created == 986 + 88 + 2);
}

TEST_CASE("a scope moves with its context") {
  for (const std::string engines : {"1", "2", "8"}) {
    const traced_run run(scenario("scope_across_suspension"), {"TSCOPE_ENGINES=" + engines});
    check_valid(run.log);
    CHECK(run.log.count(id_of("future_wait")) > 0);
    CHECK(run.log.count(id_of("future_wait")) == run.log.count(id_of("future_resume")));
    CHECK(run.folder
              .shell(launched("tools/ts-dump") +
                     " *.eventlog | grep -c 'scope_end .*site=\"link\" depth=1'")
              .out == "200\n");
  }
}

TEST_CASE("schedulers and their callers can follow one another") {
  const traced_run run(scenario("one_after_another"));
  check_valid(run.log);
  CHECK(run.log.engines() <= 4);
  CHECK(run.log.final_counters().created == 12 * 88);
  CHECK(run.log.count(id_of("conjunction_end")) == 12 * 88 + 7);
}

TEST_CASE("code with the flag and code without it share a scheduler and futures") {
  const traced_run run(scenario("mixed_mode"));
  check_valid(run.log);
  CHECK(run.log.count(id_of("conjunction_begin")) == 88);
  CHECK(run.log.count(id_of("future_create")) == 1);
  CHECK(run.log.count(id_of("future_set")) == 1);
  CHECK(run.log.count(id_of("scope_end")) == 1);
}

TEST_SUITE_END();
