#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <algorithm>

#include <sched.h>

namespace tscope::bench {
namespace {

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

void print_row(const std::string& work, const std::string& figure, const std::string& verdict) {
  fmt::print("{:<46} {:<62} {}\n", work, figure, verdict);
  (void)std::fflush(stdout);
}

} // namespace

comparison compare(const side& ours, const side& peer, int pairs) {
  ours();
  std::vector<double> our_figures;
  std::vector<double> peer_figures;
  std::vector<double> ratios;
  for (int pair = 0; pair < pairs; ++pair) {
    peer_figures.push_back(peer());
    our_figures.push_back(ours());
    ratios.push_back(our_figures.back() / peer_figures.back());
  }
  return {median(our_figures), median(peer_figures), median(ratios), std::ranges::min(ratios),
          std::ranges::max(ratios)};
}

void report(const std::string& work, const comparison& result, const std::string& unit,
            const std::string& peer, double limit) {
  const bool as_speedup = limit < 1;
  const std::string ratio =
      as_speedup ? fmt::format("{:.1f} x faster ({:.1f} to {:.1f})", 1 / result.ratio,
                               1 / result.most_ratio, 1 / result.least_ratio)
                 : fmt::format("{:.3f} x ({:.2f} to {:.2f})", result.ratio, result.least_ratio,
                               result.most_ratio);
  report_figure(
      work, fmt::format("{:.4g} {}, {} {:.4g}: {}", result.ours, unit, peer, result.peer, ratio),
      as_speedup ? fmt::format("at least {:.3g} x", 1 / limit)
                 : fmt::format("at most {:.3g} x", limit),
      result.ratio <= limit);
}

void report_figure(const std::string& work, const std::string& figure, const std::string& target,
                   bool is_met) {
  print_row(work, figure, fmt::format("{}: {}", target, is_met ? "met" : "MISSED"));
}

void report_instructions(const std::string& work, const strings& command, long smaller, long larger,
                         long more, int limit) {
  const auto counted = [&](long size) {
    strings whole{"valgrind", "--tool=callgrind", "--callgrind-out-file=counts"};
    whole.insert(whole.end(), command.begin(), command.end());
    whole.push_back(std::to_string(size));
    const testing::scratch folder;
    run_checked(folder, whole, {"TSCOPE_OUTPUT=/dev/null", "TSCOPE_CLOCK=tsc"});
    const std::string counts = testing::read_file(folder / "counts");
    return std::stod(counts.substr(counts.find("summary: ") + 9));
  };
  if (!testing::is_on_path("valgrind")) {
    report_skipped(work, "valgrind is not installed");
    return;
  }
  const double each = (counted(larger) - counted(smaller)) / static_cast<double>(more);
  report_figure(work, fmt::format("{:.1f}, with its caller's", each),
                fmt::format("at most {}", limit), each <= limit);
}

void report_skipped(const std::string& work, const std::string& why) {
  print_row(work, why, "skipped");
}

testing::outcome run_checked(const testing::scratch& folder, const strings& command,
                             const strings& variables) {
  testing::outcome result = folder.run(command, variables);
  if (result.status != 0) throw std::runtime_error(command[0] + " failed: " + result.err);
  return result;
}

testing::outcome run_script(const std::string& script, strings variables) {
  variables.push_back(fmt::format("PATH={}:{}:{}:{}", testing::built("tools"),
                                  testing::built("tests"), workload(""), std::getenv("PATH")));
  return testing::scratch().run({"sh", "-c", script}, variables);
}

side printed_by(const strings& command, const strings& variables) {
  return [=] { return std::stod(run_checked(testing::scratch(), command, variables).out); };
}

side timed(const testing::scratch& folder, const std::string& script, std::size_t bytes_written) {
  return [&folder, script, bytes_written] {
    if (bytes_written != 0) warm_page_cache(bytes_written);
    const double seconds = run_checked(folder, {"sh", "-c", script}, {"LC_ALL=C.UTF-8"}).seconds;
    std::filesystem::remove(folder / "out");
    return seconds;
  };
}

std::string tool(const std::string& command) {
  return testing::built("tools/" + command);
}

void warm_page_cache(std::size_t bytes) {
  run_checked(testing::scratch(), {"dd", "if=/dev/zero", "of=filler", "bs=1M",
                                   "count=" + std::to_string((bytes >> 20U) * 5 / 4)});
}

std::string workload(const std::string& name) {
  return testing::built("tests/bench/" + name);
}

bool has_workload(const std::string& name) {
  return std::filesystem::exists(workload(name));
}

int allowed_cpu_count() {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  return CPU_COUNT(&allowed);
}

} // namespace tscope::bench
