#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <sstream>

namespace tscope::bench {
namespace {

using testing::scratch;
using shares = std::map<std::string, double>;

/// From lines that each have a percentage and then a name.
shares shares_in(const scratch& folder, const std::string& script) {
  shares all;
  for (const std::string& line : testing::lines_of(run_checked(folder, {"sh", "-c", script}).out)) {
    std::string name;
    double percent = 0;
    (std::istringstream(line) >> percent).ignore() >> name;
    all[name] += percent;
  }
  return all;
}

double sampled_seconds(const scratch& folder) {
  return std::stod(run_checked(folder, {tool("ts-prof"), "log"}).out);
}

void known_split() {
  const scratch folder;
  const auto stack_shares = [&] {
    return shares_in(folder,
                     tool("ts-prof --split part log | awk '$4 ~ /^part/ { print $2, $4 }'"));
  };
  const std::string times =
      run_checked(
          folder,
          {"bash", "-c", "TIMEFORMAT='%3U %3S'; time " + workload("profiled-on") + " split 12000"},
          {"TSCOPE_SAMPLE_HZ=100", "TSCOPE_OUTPUT=log"})
          .err;
  const double cpu = std::stod(times) + std::stod(times.substr(times.find(' ')));
  shares got = stack_shares();
  report_figure("Sampling a 60/30/10 split",
                fmt::format("{:.1f}, {:.1f}, {:.1f}; {:.2f} s against {:.2f} s of CPU time",
                            got["part<60>"], got["part<30>"], got["part<10>"],
                            sampled_seconds(folder), cpu),
                "3 points, 5%",
                std::max({std::abs(got["part<60>"] - 60), std::abs(got["part<30>"] - 30),
                          std::abs(got["part<10>"] - 10)}) <= 3 &&
                    std::abs(sampled_seconds(folder) / cpu - 1) <= 0.05);
  run_checked(folder, {workload("profiled-on"), "threads"},
              {"TSCOPE_SAMPLE_HZ=100", "TSCOPE_OUTPUT=log"});
  got = stack_shares();
  report_figure("Sampling two threads of equal work",
                fmt::format("{:.1f} and {:.1f}", got["part<50>"], got["part<51>"]), "3 points",
                std::abs(got["part<50>"] - 50) <= 3);
}

/// The shell has symbols for most of its code, and the C library has them for the rest.
void against_perf() {
  const std::string work = "Top functions of bash, against perf";
  const scratch folder;
  const std::string program = "bash -c 'for ((i = 0; i < 4000000; ++i)); do x=${i%9}$i; done'";
  if (!testing::is_on_path("perf") ||
      folder.shell("perf record -e cpu-clock:u -o perf.data " + program).status != 0) {
    report_skipped(work, "perf cannot record here");
    return;
  }
  const shares theirs =
      shares_in(folder, "perf report -i perf.data --stdio -q --dsos bash --percentage absolute "
                        "--sort sym | awk '$3 ~ /^[a-z]/ { print $1, $3 }' | head -5");
  shares ours = shares_in(folder, "TSCOPE_SAMPLE_HZ=250 " + tool("ts-record -o log ") + program +
                                      "; " + tool("ts-prof log | awk 'NR > 2 { print $1, $4 }'"));
  std::string figures;
  double worst = 0;
  for (const auto& [name, percent] : theirs) {
    figures += fmt::format("{} {:.1f}/{:.1f} ", name, ours[name], percent);
    worst = std::max(worst, std::abs(ours[name] - percent));
  }
  report_figure(work, figures, "within 2 points", !theirs.empty() && worst <= 2);
}

} // namespace

void bench_profile() {
  known_split();
  against_perf();
  const strings sampled{"TSCOPE_SAMPLE_HZ=100"};
  report("Sampling at 100 Hz",
         compare(printed_by({workload("profiled-on"), "split", "600"}, sampled),
                 printed_by({workload("profiled-on"), "split", "600"}), 31),
         "s", "unsampled", 1.01);
  report("Sampling, with a scope in every 1 us",
         compare(printed_by({workload("profiled-on"), "scopes"}, sampled),
                 printed_by({workload("profiled-off"), "scopes"})),
         "s", "untraced", 1.1);
  report("A counter in a loop of 10 ns",
         compare(printed_by({workload("profiled-on"), "counter"}),
                 printed_by({workload("profiled-off"), "counter"})),
         "s", "untraced", 1.05);
}

} // namespace tscope::bench
