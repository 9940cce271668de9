// Real threads that spin or contend, under ts-record.
#include "tests/support/recording.hpp"

namespace record_busy_test {
namespace {

using namespace tscope::testing;

struct shape {
  std::string name;
  std::string kind;
  /// What the first finding says.
  strings parts;
};

std::vector<shape> shapes() {
  return {{"flag", "spinning", {"settle_barely", "shade_sky"}},
          {"pause", "spinning", {"settle_pausing", "shade_sky"}},
          {"yield", "spinning", {"settle_yielding", "shade_sky"}},
          {"poll", "spinning", {"settle_polling", "shade_sky"}},
          {"in-turn", "spinning", {"settle_pausing", "shade_sky"}},
          {"adjacent",
           "shared_line",
           {"False sharing", "tallies", line_with("busy_shapes.cpp", "own counter")}},
          {"adjacent-on-heap", "shared_line", {"False sharing", "on the heap"}},
          {"adjacent-on-stack", "shared_line", {"False sharing", "on a stack"}},
          {"one-counter", "shared_line", {"True sharing", "total"}},
          {"shared-pointer", "shared_line", {"True sharing", "reference count"}},
          {"read-lock", "shared_line", {"True sharing", "Even readers"}},
          {"rand", "lock", {"inside rand", "throw_darts"}},
          {"mmap", "kernel", {"fill_scratch", "each other"}}};
}

/// Calls `judge` for each build, which is "./shapes" in its folder.
template <class Judge> void for_each_build(const Judge& judge) {
  for (const std::string compiler : {"g++ -O2", "g++ -O0", "clang++-19 -O2", "clang++-19 -O0"}) {
    CAPTURE(compiler);
    if (skips_without(compiler.substr(0, compiler.find(' ')))) continue;
    const workbench bench;
    bench.out(compiler + " -std=c++20 -g -o shapes " + source("tests/programs/busy_shapes.cpp"));
    judge(bench);
  }
}

/// What jq's `filter` makes of the log's uses of samples.
std::string uses_in(const workbench& bench, const std::string& filter) {
  return bench
      .lines("ts-dump --format json log | jq -rs 'map(select(.event == \"sample_use\")) | " +
             filter + "'")
      .at(0);
}

TEST_SUITE_BEGIN("ts-record-busy");

TEST_CASE("samples of a loop on a flag are spinning, with perf events and with our signal") {
  const workbench bench;
  for (const std::string& mode : kernel_modes()) {
    CAPTURE(mode);
    bench.out("unprivileged " + mode + " ts-record --sample -o log busy-shapes flag");
    const strings spinning = bench.lines("ts-prof --folded log | grep '<spinning>'");
    CHECK(!spinning.empty());
    for (const std::string& stack : spinning)
      CHECK_MESSAGE(contains(stack, "settle_barely"), stack);
  }
}

TEST_CASE("a loop of yields is a few exact stops, which ThreadScope opens") {
  const workbench bench;
  bench.out("ts-record --no-sample -o log busy-shapes yield");
  const loaded_log log = bench.valid("log");
  CHECK(stops_for(log, tscope::eventlog::stop_detail::spin) > 0);
  CHECK(std::filesystem::file_size(log.path()) < 500'000);
  check_opens_in_threadscope(log.path());
}

TEST_CASE("a contended line has its variable and field, and a padded one is not in the log") {
  const workbench bench;
  const std::string variables = R"([.[] | select(.use == "atomic").variable] | unique | join(" "))";
  bench.out("ts-record --sample -o log busy-shapes adjacent");
  CHECK(uses_in(bench, variables) == "tallies[0].hits tallies[1].hits");
  bench.out("ts-record --sample -o log busy-shapes adjacent repaired");
  CHECK(uses_in(bench, variables) == "");
}

TEST_CASE("each fault is the first finding, and is gone once repaired" * real_timing()) {
  for_each_build([](const workbench& bench) {
    for (const shape& each : shapes()) {
      CAPTURE(each.name);
      bench.out("ts-record --sample -o log ./shapes " + each.name);
      const std::string finding = bench.figures(".findings[0] | .kind, .text, .remedy");
      CHECK_MESSAGE(finding.starts_with(each.kind + " "), finding);
      for (const std::string& part : each.parts) CHECK_MESSAGE(contains(finding, part), finding);
      bench.out("ts-record --sample -o log ./shapes " + each.name + " repaired");
      CHECK(!contains(bench.figures(".findings[].kind"), each.kind));
    }
  });
}

TEST_CASE("a real stream has only a range, unless it fits in a cache" * real_timing()) {
  const workbench bench;
  bench.out("ts-record --sample -o large busy-shapes stream; ts-record --sample -o small "
            "busy-shapes stream repaired");
  CHECK(contains(bench.figures(".forecast.doubts[]", "large"), "streams through memory"));
  CHECK(!contains(bench.figures(".forecast.doubts[]", "small"), "streams through memory"));
}

TEST_SUITE_END();

} // namespace
} // namespace record_busy_test
