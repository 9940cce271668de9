// Logs that we did not write.
#include "tests/support/tool_checks.hpp"

using namespace tscope::testing;

namespace {

std::string real_log(const std::string& name) {
  return real_logs() / (name + ".eventlog");
}

void check_rewrites(const workbench& bench, const std::string& log) {
  const std::uint64_t end = loaded_log(log).events().back().time;
  bench.out(fmt::format("ts-cut -o copy {0} && ts-cut --from {1}ns --to {2}ns -o part {0} && "
                        "ts-merge -o merged {0} {0} {3}",
                        log, end / 2, end * 9 / 10, source("tests/data/format-1.eventlog")));
  for (const std::string name : {"copy", "part", "merged"}) {
    CAPTURE(name);
    // Debian's ghc-events cannot read the newest events at all.
    if (std::filesystem::exists(log + ".reference"))
      check_sound(loaded_log(bench / name));
    else
      bench.valid(name);
  }
}

void check_agrees_with_ghc(const workbench& bench) {
  const std::string printed = bench.out(
      R"(./fib 23 +RTS -N2 -l -A64k -sprinted -olstat.eventlog > /dev/null; tr -d , < printed | awk ')"
      R"(/allocated in the heap|copied during/ { print $1 } /colls/ { count += $3 } /SPARKS/ { print count; print $2, substr($3, 2), $5, $7, $9, $11 }')");
  CHECK(
      bench.out(
          R"(ts-stat --json stat.eventlog | jq -r '(.gc | .bytes_allocated, .bytes_copied, .count), )"
          R"((.sparks | [.created + .dud + .overflowed, .converted, .overflowed, .dud, .collected, .taken_back] | join(" "))')") ==
      printed);
  CHECK(contains(bench.out("ts-stat stat.eventlog"),
                 "Span is unknown: this runtime's logs hold no dependences"));
}

} // namespace

TEST_SUITE_BEGIN("other-runtimes");

TEST_CASE("what Debian's GHC writes is printed as by ghc-events, accepted, and rewritten") {
  const workbench bench;
  if (skips_without("ghc") || skips(bench.sh("ghc-pkg latest parallel").status != 0,
                                    "GHC's package parallel is not installed"))
    return;
  bench.out("ghc -O0 -threaded -eventlog -rtsopts -outputdir . -o fib " +
            source("tests/programs/parallel_fib.hs"));
  for (const std::string options : {"-N1 -l", "-N4 -l -A64k -hT -i0.001", "-N2 -lf -A64k"}) {
    CAPTURE(options);
    bench.out("./fib 20 threads +RTS " + options);
    // For Debian 13's GHC we give these sizes as the newest ghc-events does, but its own does not.
    const std::string no_sizes = " | sed 's/(stack overflow, size [0-9]*)/(stack overflow)/'";
    if (!skips_without("ghc-events"))
      CHECK(bench.lines("ts-dump --format ghc fib.eventlog" + no_sizes) ==
            bench.lines("ghc-events show fib.eventlog" + no_sizes));
    bench.out("ts-check fib.eventlog");
    check_rewrites(bench, bench / "fib.eventlog");
  }
  check_agrees_with_ghc(bench);
  CHECK(bench.figures(R"(any(.waits[]; .reason == "mvar" and .caused_by != null))",
                      "fib.eventlog") == "true");
  bench.out("ts-cut --fit 150K -o overview fib.eventlog");
  bench.valid("overview");
  for (const std::string name : {"part", "merged", "overview"})
    check_opens_in_threadscope(bench / name);
}

TEST_CASE("real logs of GHC and Eden print as by ghc-events, and are valid") {
  if (skips_without_real_logs()) return;
  const workbench bench;
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(real_logs())) {
    const std::string path = entry.path();
    if (!path.ends_with(".eventlog") || contains(path, "testlog-part") ||
        contains(path, "mandelbrot-mmc") || contains(path, "parfib-2009"))
      continue;
    CAPTURE(path);
    ++count;
    // The newest ghc-events also prints block markers, each with a blank line.
    const bool has_reference = std::filesystem::exists(path + ".reference");
    if (has_reference || !skips_without("ghc-events"))
      CHECK(bench.lines("ts-dump --format ghc " + path) ==
            bench.lines(has_reference ? "sed '/: event block: cap/,+1d' " + path + ".reference"
                                      : "ghc-events show " + path));
    bench.out("ts-check " + path + " && ts-dump --format json " + path +
              " | jq empty && ts-dump --format chrome " + path + " | jq empty");
    bench.out("ts-stat --json " + path +
              " | jq -e '(.budget | add) == .elapsed_ns * (.engines | length)'");
    CHECK(bench.out("ts-dump --event unknown " + path) == "");
    if (entry.file_size() < 200'000) check_rewrites(bench, path);
  }
  CHECK(count >= 25);
}

TEST_CASE("a real log that is cut gives its events and the offset") {
  if (skips_without_real_logs()) return;
  const workbench bench;
  const outcome result = bench.sh("ts-dump " + real_log("ghc-events/testlog-part"));
  CHECK(result.status == 3);
  CHECK(lines_of(result.out).size() == 715);
  check_one_warning(result, {"cut at byte 10237"});
  bench.sh("ts-cut -o repaired " + real_log("ghc-events/testlog-part"));
  bench.valid("repaired");
}

TEST_CASE("Mercury's log has its conjunctions, sparks and sites") {
  if (skips_without_real_logs()) return;
  const loaded_log log(real_log("ghc-events/mandelbrot-mmc-2011-06-14"));
  CHECK(log.events().size() == 5558);
  CHECK(log.count(id_of("conjunction_begin")) == 800);
  CHECK(log.count(id_of("conjunction_spark")) == 800);
  CHECK(log.count(id_of("old_spark_steal")) == 684);
  CHECK(log.count(id_of("old_spark_run")) == 116);
  CHECK(log.count(id_of("spark_fizzle")) == 0);
  CHECK(contains(
      log.name(get<"conjunction_begin", "site">(log.all(id_of("conjunction_begin")).at(0))),
      "mandelbrot.my_map"));
  check_rewrites(workbench(), log.path());
  CHECK(workbench().out("ts-stat --json " + log.path() +
                        " | jq -c '.sites[] | [.count, .conjuncts.size.count, .stolen_share, "
                        ".work_ns > 0.999 * .own_work_ns]'") == "[800,1600,0.855,true]\n");
}

TEST_CASE("the format from before any release is refused clearly") {
  if (skips_without_real_logs()) return;
  const outcome result = workbench().sh("ts-dump " + real_log("threadscope/parfib-2009-03-20"));
  CHECK(result.status == 1);
  check_one_warning(result, {"2009, from before any release"});
}

TEST_SUITE_END();
