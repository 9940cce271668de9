// The first finding, for programs whose bottleneck is known or is found by changing it.
#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <cmath>

namespace tscope::bench {
namespace {

void real_bottleneck(const std::string& program, const std::string& kind,
                     const std::string& evidence) {
  const testing::outcome result = run_script(
      fmt::format("'{}' bottleneck {}", testing::source("tests/bench/real-programs"), program));
  const strings lines = testing::lines_of(result.out);
  if (lines.size() != 4) {
    report_skipped("Bottleneck, " + program, result.err.substr(0, result.err.find('\n')));
    return;
  }
  report_figure(
      "Bottleneck, " + program,
      fmt::format("{} s; {} with it changed, {} with another part", lines[0], lines[1], lines[2]),
      kind + " first",
      testing::contains(kind, lines[3].substr(0, lines[3].find(':'))) &&
          testing::contains(lines[3], evidence));
  fmt::print("    {}\n", lines[3]);
}

void known_limit(const std::string& command, const std::string& kind, double limit) {
  const strings lines = testing::lines_of(
      run_script("ts-record -o log " + command +
                 "; ts-stat --json log | jq -r '.speedup[-1].most, .findings[0].kind'")
          .out);
  const double most = std::stod(lines.at(0));
  report_figure("Limit, " + command.substr(0, command.find(" -c")),
                fmt::format("at most {:.2f}, known {:.2f}; first \"{}\"", most, limit, lines.at(1)),
                "within 10%", std::abs(most / limit - 1) <= 0.1 && lines[1] == kind);
}

} // namespace

void bench_causes() {
  known_limit("thread-shapes one-lock", "lock", 1);
  known_limit("thread-shapes ping-pong", "turns", 1);
  known_limit("thread-shapes futures", "turns", 1);
  known_limit("thread-shapes pipeline", "stage", 1.5);
  known_limit("python3 -c 'import threading\n"
              "for each in range(8):\n"
              "  threading.Thread(target=lambda: sum(x * x for x in range(4000000))).start()'",
              "lock", 1);
  real_bottleneck("ffmpeg-filter", "stage", "libavfilter");
  real_bottleneck("ffmpeg-encoder", "stage", "libx264");
  real_bottleneck("pigz-d", "stage", "libz");
  real_bottleneck("zstd", "io", "input");
  // Its last merge runs under a lock, or while the other thread waits for work.
  real_bottleneck("sort", "lock or serial", "sort");
  real_bottleneck("memcached", "io", "its clients");
}

} // namespace tscope::bench
