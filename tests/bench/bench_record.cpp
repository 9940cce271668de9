#include "tests/bench/measure.hpp"
#include "tests/support/loaded_log.hpp"

#include <fmt/core.h>

#include <cmath>
#include <sstream>

namespace tscope::bench {
namespace {

using testing::scratch;

strings recorded(strings command) {
  command.insert(command.begin(), {tool("ts-record"), "-o", "run.eventlog", "--"});
  return command;
}

/// bash's `time` counts the program, and not its recorder.
void running_against_cpu_time(const scratch& folder, const std::string& name,
                              const std::string& command) {
  const std::string script = fmt::format("TIMEFORMAT='%3U %3S'; time {} > /dev/null", command);
  for (const std::string& earlier : folder.logs()) std::filesystem::remove(earlier);
  const std::string times =
      run_checked(folder, recorded({"bash", "-c", script}), {"OMP_WAIT_POLICY=passive"}).err;
  double user = 0;
  double system = 0;
  for (const std::string& line : testing::lines_of(times))
    if (!line.starts_with("ts-record")) std::istringstream(line) >> user >> system;
  const testing::loaded_log log(folder.logs().front());
  double running = 0;
  for (std::uint16_t engine = 0; engine < static_cast<std::uint16_t>(log.engines()); ++engine)
    running += static_cast<double>(testing::busy_time(log, engine)) / 1e9;
  const double ratio = running / (user + system);
  report_figure("Shown as running, " + name,
                fmt::format("{:.3f} s, CPU time {:.3f} s: {:.3f} x", running, user + system, ratio),
                "within 10%", std::abs(ratio - 1) <= 0.1);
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
    running_against_cpu_time(folder, name, command);
  }
  if (!testing::is_on_path("convert-im6")) return;
  running_against_cpu_time(folder, "convert",
                           "convert-im6 logo: -resize 300% -blur 0x4 -fft null:");
  run_checked(folder, recorded({"convert-im6", "-size", "2000x2000", "plasma:", "null:"}));
  const auto size = std::filesystem::file_size(folder / "run.eventlog");
  report_figure("Log of ImageMagick's plasma, 2000x2000", fmt::format("{} KB", size / 1000),
                "under 1 MB", size < 1'000'000);
}

} // namespace

void bench_record() {
  real_programs();
  const strings locks{workload("uncontended-lock")};
  const comparison lock = compare(printed_by(recorded(locks)), printed_by(locks));
  report_figure("An uncontended lock under ts-record",
                fmt::format("{:.1f} ns, untraced {:.1f}", lock.ours, lock.peer),
                "at most 5 ns more", lock.ours - lock.peer <= 5);
}

} // namespace tscope::bench
