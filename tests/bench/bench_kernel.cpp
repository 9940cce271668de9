// Work against the kernel's own account, and the findings that come from the kernel.
#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <cmath>

namespace tscope::bench {
namespace {

const std::array<std::string, 2> modes{"switches", "totals"};

void work_against_account(const std::string& program, const std::string& mode) {
  const std::string name = fmt::format("Work, {}, {}", program, mode);
  const testing::outcome result = run_script(
      fmt::format("'{}' work {} {}", testing::source("tests/bench/real-programs"), mode, program));
  const strings figures = testing::lines_of(result.out);
  if (figures.size() != 2) {
    report_skipped(name, result.err.substr(0, result.err.find('\n')));
    return;
  }
  const double work = std::stod(figures[0]);
  const double account = std::stod(figures[1]);
  const int percent = mode == "switches" ? 3 : 5;
  report_figure(
      name, fmt::format("{:.1f} ms, the kernel {:.1f}: {:.3f} x", work, account, work / account),
      fmt::format("within {}%", percent), std::abs(work / account - 1) <= percent / 100.0);
}

std::string findings_of(const std::string& command, const std::string& mode) {
  const std::string found =
      run_script(fmt::format("{}; ts-stat --json log | jq -r '[.findings[].kind] | join(\" \")'",
                             fmt::format(fmt::runtime(command),
                                         "unprivileged " + mode + " ts-record -o log >&2")))
          .out;
  return found.substr(0, found.find('\n'));
}

void findings(const std::string& mode) {
  const std::string busy = "{} cpu-users threads 2";
  const std::string spinners = "OMP_WAIT_POLICY=active {} timeout 1 openmp-work regions";
  const std::string quota = "'" + testing::source("tests/bench/real-programs") + "' quota ";
  for (const auto& [kind, faulty, repaired] :
       {std::array<std::string, 3>{"oversubscribed", "OMP_NUM_THREADS=16 " + spinners, spinners},
        {"other_programs", std::string(beside_busy_processes) + busy, busy},
        {"throttled", quota + busy, busy},
        {"io", "{} cpu-users disk 1", "{} cpu-users disk 1000"},
        {"io", "(sleep 1; seq 2000000) | {} sort -o out", "seq 2000000 >in; {} sort -o out in"},
        {"kernel", "{} cpu-users faults 1", "{} cpu-users faults 1000"}}) {
    const std::string before = findings_of(faulty, mode);
    const std::string after = findings_of(repaired, mode);
    report_figure(fmt::format("Finding: {}, {}", kind, mode),
                  fmt::format(R"("{}"; repaired "{}")", before, after), "first, and then gone",
                  before.starts_with(kind) && !testing::contains(after, kind));
  }
}

} // namespace

void bench_kernel() {
  for (const std::string program :
       {"threads 16", "disk 1", "faults 1", "unhooked", "unseen", "pigz", "pigz-on-one-cpu",
        "pigz-under-quota", "redis-idle", "redis-loaded", "memcached", "sort-on-empty-pipe", "java",
        "imagemagick"})
    for (const std::string& mode : modes) work_against_account(program, mode);
  for (const std::string& mode : modes) findings(mode);
}

} // namespace tscope::bench
