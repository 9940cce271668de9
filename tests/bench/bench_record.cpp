#include "tests/bench/measure.hpp"

#include <fmt/core.h>

namespace tscope::bench {
namespace {

using testing::scratch;

strings recorded(strings command) {
  command.insert(command.begin(), {tool("ts-record"), "-o", "run.eventlog", "--"});
  return command;
}

void real_programs() {
  const scratch folder;
  run_checked(folder, {"sh", "-c", "seq 12000000 > numbers"});
  for (const auto& [name, options] :
       {std::pair{"pigz", "-p2"}, {"xz", "-1 -T2"}, {"zstd", "-14 -T2 -B4M"}}) {
    const std::string command = fmt::format("{} {} -c numbers", name, options);
    if (!testing::is_on_path(name)) {
      report_skipped(name, "it is not installed");
      continue;
    }
    report(fmt::format("{} under ts-record", name),
           compare(timed(folder, tool("ts-record -o run.eventlog ") + command + " > /dev/null"),
                   timed(folder, command + " > /dev/null"), 21),
           "s", "untraced", 1.02);
  }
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
         "s", "untraced", 1.15);
  for (const auto& [name, limit] : {std::pair{"pipe", 1.15}, {"getc", 1.3}}) {
    const strings command{workload("small-io"), name};
    report(fmt::format("A {} loop under ts-record", name),
           compare(printed_by(recorded(command)), printed_by(command)), "ns", "untraced", limit);
  }
}

} // namespace

void bench_record() {
  real_programs();
  redis();
  small_transfers();
  const strings locks{workload("uncontended-lock")};
  const comparison lock = compare(printed_by(recorded(locks)), printed_by(locks));
  report_figure("An uncontended lock under ts-record",
                fmt::format("{:.1f} ns, untraced {:.1f}", lock.ours, lock.peer),
                "at most 5 ns more", lock.ours - lock.peer <= 5);
}

} // namespace tscope::bench
