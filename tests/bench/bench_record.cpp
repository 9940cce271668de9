#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <sstream>

namespace tscope::bench {
namespace {

using testing::scratch;

strings recorded(strings command) {
  command.insert(command.begin(), {tool("ts-record"), "-o", "run.eventlog", "--"});
  return command;
}

void real_programs() {
  std::vector<double> ratios;
  std::istringstream names(
      "imagemagick graphicsmagick par2 msgmerge clustalo primecount cd-hit pigz xz zstd pbzip2 "
      "lbzip2 plzip 7z mksquashfs sort pigz-d ffmpeg numpy python");
  for (std::string name; names >> name;) {
    const std::string work = name + " under ts-record";
    std::istringstream printed(
        run_script(
            fmt::format("'{}' {} cost", testing::source("tests/bench/forecast-program"), name))
            .out);
    if (double ratio = 0, seconds = 0; printed >> ratio >> seconds)
      report_figure(work, fmt::format("{:.3f} x its {:.2f} s", ratios.emplace_back(ratio), seconds),
                    "none", true);
    else
      report_skipped(work, "it did not run");
  }
  if (ratios.empty()) return;
  std::ranges::sort(ratios);
  const double median = (ratios[ratios.size() / 2] + ratios[(ratios.size() - 1) / 2]) / 2;
  report_figure(fmt::format("{} real programs under ts-record", ratios.size()),
                fmt::format("a median of {:.3f} x", median), "1.03 x", median <= 1.03);
}

void size_of_log() {
  const scratch folder;
  if (!testing::is_on_path("convert-im6")) return;
  run_checked(folder, recorded({"convert-im6", "-size", "2000x2000", "plasma:", "null:"}));
  const auto size = std::filesystem::file_size(folder / "run.eventlog");
  report_figure("Log of ImageMagick's plasma, 2000x2000", fmt::format("{} KB", size / 1000),
                "under 1 MB", size < 1'000'000);
}

void redis() {
  if (!testing::is_on_path("redis-server")) {
    report_skipped("Redis", "it is not installed");
    return;
  }
  const strings untraced{testing::source("tests/bench/real-programs"), "redis-time"};
  strings traced = untraced;
  traced.push_back(tool("ts-record"));
  report("A request to Redis under ts-record", compare(printed_by(traced), printed_by(untraced)),
         "us", "untraced", 1.05);
}

void small_transfers() {
  const scratch folder;
  const std::string copy = "dd if=/dev/zero of=/dev/null bs=64 count=5000000";
  report("dd bs=64 under ts-record",
         compare(timed(folder, tool("ts-record -o run.eventlog ") + copy), timed(folder, copy)),
         "s", "untraced", 1.12);
  for (const auto& [name, limit] : {std::pair{"pipe", 1.15}, {"getc", 1.3}}) {
    const strings command{workload("small-io"), name};
    report(fmt::format("A {} loop under ts-record", name),
           compare(printed_by(recorded(command)), printed_by(command)), "ns", "untraced", limit);
  }
}

comparison cost_of(strings arguments) {
  arguments.insert(arguments.begin(), workload("thread-costs"));
  return compare(printed_by(recorded(arguments)), printed_by(arguments), 21);
}

void costs_of_threads() {
  for (const auto& [name, work] : {std::pair{"uncontended-lock", "An uncontended lock"},
                                   {"signal", "A signal with no sleeper"}}) {
    const comparison cost = cost_of({name});
    report_figure(fmt::format("{} under ts-record", work),
                  fmt::format("{:.1f} ns, untraced {:.1f}", cost.ours, cost.peer),
                  "at most 5 ns more", cost.ours - cost.peer <= 5);
  }
  report("A loop of sched_yield under ts-record", cost_of({"yield"}), "ns", "untraced", 1.05);
  const scratch folder;
  run_checked(folder, recorded({workload("thread-costs"), "yield"}));
  const auto size = std::filesystem::file_size(folder / "run.eventlog");
  report_figure("Log of two million yields", fmt::format("{} KB", size / 1000), "under 100 KB",
                size < 100'000);
  report("A ping-pong under ts-record", cost_of({"ping-pong", "20"}), "ns", "untraced", 1.1);
  for (const std::string threads : {"2", "8"}) {
    const comparison cost = cost_of({"hot-mutex", threads});
    report_figure(fmt::format("A hot mutex under ts-record, {} threads", threads),
                  fmt::format("{:.1f} ns, untraced {:.1f}: {:.3f} x the throughput", cost.ours,
                              cost.peer, 1 / cost.ratio),
                  "within 15%", std::abs(1 / cost.ratio - 1) <= 0.15);
  }
}

} // namespace

void bench_record() {
  real_programs();
  size_of_log();
  redis();
  small_transfers();
  costs_of_threads();
}

} // namespace tscope::bench
