#include "tests/support/recording.hpp"
#include "tests/support/simulated_run.hpp"
#include "text/escape.hpp"

using namespace tscope::testing;

namespace {

std::string answer_to(const workbench& bench, const std::string& query,
                      const std::string& arguments = "log") {
  return bench.out("ts-sql --format json " + arguments + " " + tscope::eventlog::shell_word(query) +
                   R"( | jq -j '[.[][] | tostring] | join(" ")')");
}

void check_totals(const workbench& bench, const std::string& arguments) {
  CAPTURE(arguments);
  CHECK(
      answer_to(bench, "select total(count) as a, total(duration_ns) as b from waits", arguments) ==
      bench.figures("([.waits[].wait.count] | add // 0), ([.waits[].wait.total_ns] | add // 0)",
                    arguments));
  CHECK(
      answer_to(bench, "select total(count) as a, total(duration_ns) as b from holds", arguments) ==
      bench.figures("([.holds[].count] | add // 0), ([.holds[].held_ns] | add // 0)", arguments));
  CHECK(answer_to(bench, "select total(duration_ns) from slices where state = 'gc'", arguments) ==
        bench.figures(".budget.gc_ns", arguments));
}

std::string run_that_says(const std::string& text) {
  return simulated_run([&](strand& self) {
           self.work(1000);
           self.put<"marker">(text);
           self.scope("parse", [](strand& inside) { inside.work(5000); });
         })
      .bytes();
}

} // namespace

TEST_SUITE_BEGIN("ts-sql");

TEST_CASE("no answer replaces a log") {
  const workbench bench(run_that_says("hello"));
  bench.out("cp log other");
  for (const std::string command : {"ts-sql", "ts-stat", "ts-report", "ts-dump"})
    check_one_warning(bench.sh(command + " -o other log"), {"would overwrite the log other"});
  bench.out("cmp log other; ts-cut -o other log; ts-merge -o other log");
}

TEST_CASE("a query of scopes is told that folded ones are missing") {
  const workbench bench;
  bench.out("TSCOPE_GRAIN=100ms TSCOPE_OUTPUT=log scenarios flush_inside_scope");
  CHECK(contains(bench.sh("ts-sql log 'select count(*) from scopes'").err, "were folded"));
  CHECK(!contains(bench.sh("ts-sql log 'select count(*) from waits'").err, "were folded"));
}

TEST_CASE("totals by SQL are those of ts-stat") {
  for (const std::string maker :
       {"made-up-log 6 2 >log", "ts-record -o log convoy", "TSCOPE_OUTPUT=log green-threads",
        "TSCOPE_ENGINES=2 TSCOPE_OUTPUT=log pipeline", "ts-record -o log process-tree many 20",
        "TSCOPE_GRAIN=100us TSCOPE_OUTPUT=log scenarios fib 18"}) {
    CAPTURE(maker);
    const workbench bench;
    bench.out(maker);
    check_totals(bench, "log");
    const std::uint64_t third = std::stoull(bench.figures(".to_ns")) / 3;
    check_totals(bench, "--from " + std::to_string(third) + "ns --to " + std::to_string(2 * third) +
                            "ns log");
  }
}

TEST_CASE("so are those of GHC's and Mercury's logs") {
  if (skips_without_real_logs()) return;
  const workbench bench;
  for (const auto& each : std::filesystem::recursive_directory_iterator(real_logs()))
    if (each.path().extension() == ".eventlog" &&
        bench.sh("ts-stat " + each.path().string()).status == 0)
      check_totals(bench, each.path());
}

TEST_CASE("each of the manual's ten queries has an answer") {
  const workbench bench;
  bench.out("TSCOPE_SAMPLE_HZ=500 ts-record --sample -o log convoy; TSCOPE_OUTPUT=scopes pipeline\n"
            "awk '/^```/ { on = /sql/; count += on; next } on { print >count \".sql\" }' " +
            source("docs/ts-sql.md"));
  const strings queries = bench.lines("ls *.sql");
  CHECK(queries.size() == 10);
  for (const std::string& each : queries) {
    const std::string query = read_file(bench / each);
    CHECK_MESSAGE(
        !answer_to(bench, query, contains(query, "from scopes") ? "scopes" : "log").empty(), query);
  }
  CHECK(answer_to(bench,
                  "select held_at from waits group by 1 order by count(held_at) desc limit 1") ==
        line_with("convoy.cpp", "// the hold"));
}

TEST_CASE("a log's text stays text in a table, in CSV and in JSON") {
  const workbench bench(run_that_says("=1+1,\"\x1b[2J"));
  const std::string query = " log 'select text, -start_ns as n from messages'";
  CHECK(bench.out("ts-sql --format csv" + query) == "text,n\n\"'=1+1,\"\"\\x1b[2J\",-1000\n");
  CHECK(bench.out("ts-sql --format json" + query + " | jq -j .[0].text") == "=1+1,\"\x1b[2J");
  CHECK(!contains(bench.out("ts-sql" + query), "\x1b"));
}

TEST_CASE("with no query it lists the tables, and a bad one gets SQLite's message") {
  const workbench bench(run_that_says("hello"));
  CHECK(bench.out("ts-sql log | grep -o '^[a-z]*' | xargs") ==
        "threads slices waits holds scopes samples frames messages counters\n");
  for (const auto& [query, cause] : {std::pair{"select nothing_such from waits", "no such column"},
                                     {R"(select "nothing_such" from waits)", "no such column"},
                                     {"selec 1", "syntax error"}}) {
    const outcome result = bench.sh(std::string("ts-sql log '") + query + "'");
    CHECK(result.status == 2);
    CHECK(result.out.empty());
    CHECK_MESSAGE(contains(result.err, cause), result.err);
  }
}

TEST_CASE("every member of a team works at the site of its region") {
  const workbench bench;
  write_file(bench / "two.c", "#include <unistd.h>\nint main(void) {\n"
                              "#pragma omp parallel num_threads(2)\n  usleep(1000);\n"
                              "#pragma omp parallel num_threads(2)\n  usleep(2000);\n}\n");
  bench.out("gcc -g -fopenmp two.c -o two && ts-record -o log ./two");
  CHECK(answer_to(bench,
                  "select count(*) from waits w where reason = 'sleep' and w.site = 'two.c:6' and "
                  "'two.c:5' = (select site from slices s where s.thread = w.thread and s.start_ns "
                  "+ s.duration_ns = w.start_ns)") == "2");
}

TEST_CASE("a database is for other tools") {
  const workbench bench(run_that_says("hello"));
  bench.out("ts-sql -o log.db log");
  CHECK(bench.out(R"py(python3 -c 'import sqlite3
print(*sqlite3.connect("log.db").execute("select name, duration_ns from scopes").fetchone())')py") ==
        "parse 5000\n");
  CHECK(bench.sh("ts-sql -o log log").status == 2);
}

TEST_CASE("a Chrome trace has the waits, holds, wake-ups and samples") {
  const workbench bench;
  bench.out("TSCOPE_SAMPLE_HZ=500 ts-record --sample -o log convoy; ts-dump --format chrome -o "
            "trace log");
  const auto count = [&](const std::string& test) {
    return bench.out("jq -j '[.traceEvents[] | select(" + test + ")] | length' trace");
  };
  CHECK(count(R"(.cat == "sample")") == answer_to(bench, "select count(*) from samples"));
  CHECK(count(R"(.cat == "hold" and .ph == "b")") ==
        answer_to(bench, "select count(*) from holds where start_ns not null and duration_ns > 0"));
  CHECK(count(R"(.args.site == ")" + line_with("convoy.cpp", "// the hold") + "\"") ==
        answer_to(bench, "select count(*) from slices where state = 'lock'"));
  CHECK(std::stoi(count(R"(.ph == "s")")) > 20);
}

TEST_SUITE_END();
