#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

/// Thread 1 runs on engine 0, and thread 2 on engine 1, from 0 to 100 us.
class two_threads {
public:
  two_threads() {
    log_.add_text(0, 29, be(4, 0) + "GHC-9.0.2 rts_thr_l");
    for (std::uint16_t engine = 0; engine < 2; ++engine)
      log_.on(engine).add(1, 0, be(4, engine + 1U)).add(2, 1, be(4, engine + 1U));
  }

  two_threads& says(std::uint16_t engine, std::uint64_t microsecond, const std::string& text) {
    log_.on(engine).add_text(1000 * microsecond, 19, text);
    return *this;
  }

  /// A tick of GHC's time profile, in no cost centre.
  two_threads& is_sampled(std::uint16_t engine, std::uint64_t microsecond) {
    log_.on(engine).add_text(1000 * microsecond, 167, be(4, engine) + be(8, 1) + be(1, 0));
    return *this;
  }

  std::string bytes() {
    for (std::uint16_t engine = 0; engine < 2; ++engine)
      log_.on(engine).add(100'000, 2, stop(engine + 1U, 5));
    return log_.bytes();
  }

private:
  log_builder log_;
};

/// Each as "name count total own-work", in microseconds.
strings scopes_of(const workbench& bench, const std::string& arguments = "log") {
  return bench.lines(
      "ts-stat --json " + arguments +
      R"( | jq -r '.scopes | sort_by(.site)[] | [.site, .count, .total_ns / 1000, .own_ns / 1000] | join(" ")')");
}

std::string nested_scopes() {
  return two_threads()
      .says(0, 10, "START load")
      .says(0, 20, "START parse json")
      .is_sampled(0, 30)
      .says(0, 50, "STOP parse json")
      .says(0, 70, "STOP load")
      .says(1, 30, "STOP never started")
      .says(1, 40, "STARTLED")
      .bytes();
}

class faulty_program : public workbench {
public:
  faulty_program() {
    out("ghc -O -threaded -eventlog -rtsopts -outputdir . -o faults " +
        source("tests/programs/haskell_faults.hs"));
  }

  std::string commit(const std::string& fault, int engines = 2) const {
    return out(fmt::format("./faults {} +RTS -N{} -I0 -T -l -ollog -sprinted", fault, engines));
  }
};

} // namespace

TEST_SUITE_BEGIN("haskell");

TEST_CASE("START and STOP are scopes in every tool, also when merged with a log of tscope's") {
  const workbench bench(nested_scopes());
  CHECK(scopes_of(bench, "--from 40us --to 60us log") ==
        strings{"load 1 20 10", "parse json 1 10 10"});
  bench.out("ts-record -o own true && ts-merge -o mixed own log");
  for (const std::string log : {"log", "mixed"}) {
    CAPTURE(log);
    CHECK(scopes_of(bench, log) == strings{"load 1 60 30", "parse json 1 30 30"});
    CHECK(
        bench.lines(
            "ts-dump --format chrome " + log +
            R"sh( | jq -r '.traceEvents[] | select(.cat == "scope" or .cat == "message") | "\(.name) \((.dur | numbers + 0) // null)"')sh") ==
        strings{"STOP never started null", "STARTLED null", "load 60", "parse json 30"});
    CHECK(contains(bench.out("ts-prof --expand MAIN " + log), "parse json"));
    CHECK(contains(bench.out("ts-report -o - " + log), R"(":"parse json")"));
  }
}

TEST_CASE("ts-view has them when it reads from a snapshot inside one") {
  two_threads log;
  log.says(0, 1, "START whole");
  for (std::uint64_t microsecond = 2; microsecond < 98; microsecond += 2) {
    log.says(0, microsecond, "START step");
    for (int filler = 0; filler < 1000; ++filler) log.says(1, microsecond, std::string(100, 'x'));
    log.says(0, microsecond + 1, "STOP step");
  }
  const workbench bench(log.says(0, 99, "STOP whole").bytes());
  CHECK(scopes_of(bench) == strings{"step 48 48 48", "whole 1 98 50"});
  bench.out(in_python("answers.py bars"));
}

TEST_CASE("they survive a cut and a merge") {
  const workbench bench(nested_scopes());
  bench.out("ts-cut --from 40us -o part log && ts-cut -o copy log && ts-merge -o both log log");
  bench.valid("part");
  CHECK(scopes_of(bench, "part") == strings{"load 1 30 20", "parse json 1 10 10"});
  CHECK(bench.valid("copy").messages() == loaded_log(bench / "log").messages());
  CHECK(scopes_of(bench, "both") == strings{"load 2 120 60", "parse json 2 60 60"});
}

TEST_CASE("they may have numbers, overlap, recur, end in another thread, or never end") {
  const workbench bench(two_threads()
                            .says(0, 10, "START 1 request")
                            .says(0, 20, "START 2 request")
                            .says(0, 30, "STOP 1 request")
                            .says(0, 60, "STOP 2 request")
                            .says(0, 70, "START handed over")
                            .says(1, 75, "STOP handed over")
                            .says(1, 10, "START walk")
                            .says(1, 20, "START walk")
                            .says(1, 30, "STOP walk")
                            .says(1, 40, "STOP walk")
                            .says(1, 90, "START 404")
                            .bytes());
  CHECK(scopes_of(bench) ==
        strings{"404 1 10 10", "handed over 1 5 5", "request 2 60 50", "walk 2 30 30"});
}

TEST_CASE("the wait for a collection is synchronisation, and neither serial code nor a pause") {
  // Today the leader begins when the others have stopped. At first it began at once.
  for (const std::uint64_t leader_begins : {81'000U, 11'000U}) {
    log_builder log;
    log.on(0).add(0, 0, be(4, 1)).add(0, 1, be(4, 1)).add(10'000, 2, stop(1, 1)).add(10'000, 12);
    log.add(leader_begins, 9).add(100'000, 10);
    log.on(1).add(0, 0, be(4, 2)).add_text(0, 44, be(4, 2) + "tight loop");
    log.add(0, 1, be(4, 2)).add(81'000, 2, stop(2));
    const workbench bench(log.add(81'000, 9).add(100'000, 10).bytes());
    CHECK(bench.figures(".gc.sync.total_ns, .gc.pause.total_ns, (.findings[] | .kind, "
                        ".at_stake_ns)") == "71000 19000 gc_sync 35500 gc 19000");
    CHECK(bench.figures(".gc.sync.most_ns, .findings[0].thread") == "71000 tight loop");
  }
}

TEST_CASE("threads with like labels are summed, with the time that they were blocked") {
  constexpr std::uint16_t on_mvar = 7;
  log_builder log;
  log.add_text(0, 29, be(4, 0) + "GHC-9.0.2 rts_thr_l");
  for (std::uint16_t engine = 0; engine < 2; ++engine) {
    const std::uint32_t thread = engine + 1U;
    log.on(engine).add(0, 0, be(4, thread));
    log.add_text(0, 44, be(4, thread) + "worker " + std::to_string(thread));
    log.add(0, 1, be(4, thread)).add(1000, 2, stop(thread, on_mvar));
    log.add(21'000, 1, be(4, thread)).add(22'000, 2, stop(thread, 5));
  }
  CHECK(workbench(log.bytes()).figures(".labels[] | .name, .count, .blocked_ns") ==
        "worker * 2 40000");
}

TEST_CASE("GHC's own programs get the true finding, with the runtime's own figures") {
  if (skips_without("ghc")) return;
  const faulty_program bench;
  for (const auto& [fault, word] : {std::pair<std::string, std::string>{"fizzle", "fizzled"},
                                    {"dud", "dud"},
                                    {"collected", "GC.d"},
                                    {"overflow", "overflowed"}}) {
    CAPTURE(fault);
    // With no other engine to take them, the fates of sparks do not depend on timing.
    bench.commit(fault, 1);
    const std::string counted =
        bench.lines(fmt::format(R"(sed -n 's/.*[( ]\([0-9]*\) {}.*/\1/p' printed)", word)).at(0);
    CHECK(contains(bench.out(fmt::format("ts-stat --json log | jq -r '.findings[] | select(.kind "
                                         "== \"sparks_{}\") | .text' | tr -d ,",
                                         fault)),
                   " and " + counted + " "));
  }

  bench.commit("threads");
  CHECK(bench.figures(R"(.labels[] | select(.name == "worker *") | .count)") == "4");
  CHECK(contains(bench.out("ts-stat --threads log"), "\nworker * "));
  CHECK(bench.figures(R"(.scopes[] | select(.site == "request") | .count)") == "4");
}

TEST_CASE("GHC's own programs get the times of their waits" * real_timing()) {
  if (skips_without("ghc")) return;
  const faulty_program bench;
  const double waited = std::stod(bench.commit("late +RTS -A64m -I0 -RTS"));
  CHECK(std::stod(bench.figures(".gc.sync.most_ns")) == doctest::Approx(waited).epsilon(0.1));
  CHECK(bench.figures(R"(.findings[] | select(.kind == "gc_sync") | .thread)") == "tight loop");

  bench.commit("threads");
  CHECK(bench.figures(R"(.labels[] | select(.name == "worker *") | .blocked_ns > 7e7)") == "true");
}

TEST_SUITE_END();
