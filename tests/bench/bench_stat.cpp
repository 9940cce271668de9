// ts-stat's proofs that depend on timing, and its speed.
#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tscope::bench {
namespace {

using testing::scratch;

/// Of a run under ts-record, which also gives the waits for locks.
strings figures_of(const std::string& command, int engines, const std::string& filter,
                   const std::string& options = "", const std::string& grain = "off") {
  const std::string script =
      fmt::format("{} -o log {} >&2; {} --json {} log | jq -r '{}'", tool("ts-record"), command,
                  tool("ts-stat"), options, filter);
  return testing::lines_of(run_checked(scratch(), {"sh", "-c", script},
                                       {fmt::format("TSCOPE_ENGINES={}", engines),
                                        fmt::format("OMP_NUM_THREADS={}", engines),
                                        "TSCOPE_BUFFER=64M", "TSCOPE_GRAIN=" + grain})
                               .out);
}

double median_of(const std::string& command, int engines, const std::string& filter,
                 const std::string& options = "", const std::string& grain = "off") {
  std::array<double, 5> values{};
  for (double& each : values)
    each = std::stod(figures_of(command, engines, filter, options, grain).at(0));
  std::ranges::sort(values);
  return values[values.size() / 2];
}

bool is_within(double value, double wanted, double share) {
  return std::abs(value / wanted - 1) <= share;
}

/// The median of three runs.
double parallelism_in(const std::string& script, int engines) {
  std::array<double, 3> values{};
  for (double& each : values)
    each = std::stod(run_script(script + " >&2; ts-stat --json log | jq .parallelism",
                                {fmt::format("TSCOPE_ENGINES={}", engines),
                                 fmt::format("OMP_NUM_THREADS={}", engines)})
                         .out);
  std::ranges::sort(values);
  return values[1];
}

void shapes_on_crowded_cpus(const std::string& program, const std::string& shape) {
  for (const std::string mode : {"switches", "totals"}) {
    const std::string command =
        fmt::format("unprivileged {} ts-record -o log {} {}", mode, program, shape);
    const double idle = parallelism_in(command, 2);
    const double beside = parallelism_in(std::string(beside_busy_processes) + command, 2);
    const double many = parallelism_in(command, 16);
    report_figure(fmt::format("Crowded, {} {}, {}", program, shape, mode),
                  fmt::format("{:.2f} idle, {:.2f} beside busy processes, {:.2f} on 16 threads",
                              idle, beside, many),
                  "within 10%", is_within(beside, idle, 0.1) && is_within(many, idle, 0.1));
  }
}

void known_shapes() {
  for (const std::string program : {"shapes", "shapes-openmp"}) {
    if (!has_workload(program)) continue;
    for (const auto& [shape, known] : {std::pair{"serial-then-parallel", 400.0 / 120},
                                       {"uneven-split", 4.0 / 3},
                                       {"chain", 2},
                                       {"recursion", 16}}) {
      const double on_one = median_of(workload(program) + " " + shape, 1, ".parallelism");
      const double on_two = median_of(workload(program) + " " + shape, 2, ".parallelism");
      report_figure(
          fmt::format("Parallelism, {} {}", program, shape),
          fmt::format("{:.2f} on one engine, {:.2f} on two; known {:.2f}", on_one, on_two, known),
          "within 10%",
          is_within(on_one, known, 0.1) && is_within(on_two, known, 0.1) &&
              is_within(on_one, on_two, 0.1));
      const double folded =
          median_of(workload(program) + " " + shape, 2, ".parallelism", "", "100ms");
      report_figure(fmt::format("Folded, {} {}", program, shape),
                    fmt::format("{:.2f} on two engines, against {:.2f}", folded, on_two),
                    "within 5%", is_within(folded, on_two, 0.05));
      shapes_on_crowded_cpus(program, shape);
    }
  }
}

std::string line_of_fault(const std::string& kind) {
  const strings lines =
      testing::lines_of(testing::read_file(testing::source("tests/bench/shapes.cpp")));
  const auto found = std::ranges::find_if(
      lines, [&](const std::string& each) { return each.ends_with("// fault: " + kind); });
  return found != lines.end() ? fmt::format("shapes.cpp:{}", found - lines.begin() + 1) : "";
}

void findings() {
  for (const std::string kind :
       {"serial", "uneven", "small_tasks", "few_tasks", "future_chain", "lock", "gc", "tracer"}) {
    const std::string command = workload("shapes") + " " + kind;
    const std::string first =
        figures_of(command, 2, R"(.findings[0] | [.kind, .location] | join(" "))").at(0);
    const std::string after =
        figures_of(command + " repaired", 2, R"([.findings[].kind] | join(" "))").at(0);
    report_figure("Finding: " + kind, fmt::format(R"(first "{}"; repaired "{}")", first, after),
                  "first, and then gone",
                  first.starts_with(kind + " ") && first.ends_with(line_of_fault(kind)) &&
                      after.empty());
  }
}

void prediction(const std::string& faster, const std::string& program, const std::string& shape,
                const std::string& what_ifs) {
  if (!has_workload(program)) return;
  const std::string command = workload(program) + " " + shape;
  const double predicted = median_of(command, 2, ".what_if.gain", "--what-if " + what_ifs);
  const double measured =
      median_of(command, 2, ".elapsed_ns") / median_of(command + " repaired", 2, ".elapsed_ns");
  report_figure("Gain from a faster " + faster,
                fmt::format("predicted {:.3f} x, measured {:.3f} x", predicted, measured),
                "within 15%", is_within(measured, predicted, 0.15));
}

void predictions() {
  prediction("serial scope", "shapes", "serial", "load=40");
  prediction("long conjunct", "shapes", "uneven-split", "long=3");
  prediction("chain of futures", "shapes", "chain", "link=4");
  prediction("chain of OpenMP tasks", "shapes-openmp", "chain", line_of_fault("link") + "=4");
}

void rate() {
  const auto fib = [](const std::string& size) {
    return strings{workload("fork-join-on"), "fib", "2", size};
  };
  const strings ping_pong{"taskset",   "-c",  "0", tool("ts-record"), workload("thread-costs"),
                          "ping-pong", "2500"};
  for (const auto& [subject, command] :
       {std::pair{"forks", fib("30")}, {"forks", fib("35")}, {"wake-ups", ping_pong}}) {
    const scratch folder;
    run_checked(folder, command, {"TSCOPE_OUTPUT=log", "TSCOPE_MAX_SIZE=0"});
    // Otherwise the kernel writes the log back on one of the two cores that ts-stat uses.
    run_checked(folder, {"sync", "log"});
    std::array<testing::outcome, 7> runs;
    for (testing::outcome& each : runs)
      each = run_checked(folder, {tool("ts-stat"), "--json", "log"});
    std::ranges::sort(runs, {}, &testing::outcome::seconds);
    const testing::outcome& median = runs[runs.size() / 2];
    const double millions = std::stod(median.out.substr(median.out.find("\"events\":") + 9)) / 1e6;
    const double megabytes = static_cast<double>(median.peak_kib) / 1024;
    const double target = command == ping_pong ? 15 : 25;
    report_figure(
        fmt::format("ts-stat on {:.0f} million events of {}", millions, subject),
        fmt::format("{:.1f} million a second, in {:.1f} MB", millions / median.seconds, megabytes),
        fmt::format("{} million, 256 MB", target),
        millions / median.seconds >= target && megabytes <= 256);
  }
}

} // namespace

void bench_stat() {
  known_shapes();
  findings();
  predictions();
  rate();
}

} // namespace tscope::bench
