// The forecast and what-ifs, against real programs, known shapes and coz.
#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fmt/ranges.h>
#include <span>
#include <sstream>

namespace tscope::bench {
namespace {

using numbers = std::vector<double>;

numbers numbers_from(const std::string& script) {
  std::istringstream text(run_script(script).out);
  return {std::istream_iterator<double>(text), {}};
}

double median_in(numbers values) {
  std::ranges::sort(values);
  return (values.at(values.size() / 2) + values.at((values.size() - 1) / 2)) / 2;
}

double error_of(double forecast, double truth) {
  return 100 * std::abs(forecast / truth - 1);
}

struct accuracy {
  numbers errors;
  std::size_t in_range = 0;

  /// The figures are the expected, the low and the high. A range counts as met within what the
  /// measurement repeats to.
  std::string add(std::span<const double> figures, double truth, double doubt) {
    errors.push_back(error_of(figures[0], truth));
    const bool is_in_range = figures[1] <= truth + doubt && truth - doubt <= figures[2];
    in_range += is_in_range ? 1 : 0;
    return fmt::format("{:.2f} ({:.0f}%, {} {:.2f}-{:.2f})", figures[0], errors.back(),
                       is_in_range ? "in" : "outside", figures[1], figures[2]);
  }

  void report(const std::string& how) const {
    report_figure(fmt::format("Error, {} programs {}", errors.size(), how),
                  fmt::format("median {:.1f}%, worst {:.0f}%, {} in range", median_in(errors),
                              std::ranges::max(errors), in_range),
                  "7%, and 9 in 10", median_in(errors) <= 7 && 10 * in_range >= 9 * errors.size());
  }
};

struct known_shape {
  const char* name;
  double (*speedup)(double cores);
  /// A static loop whose iterations differ shows them only to a team of that size.
  bool needs_each_team = false;
};

constexpr auto loop_shapes = std::to_array<known_shape>({
    {"serial-then-even", [](double cores) { return 562 / (50 + 512 / cores); }},
    {"twelve-pieces", [](double cores) { return 12 / std::ceil(12 / cores); }},
    {"one-long-piece", [](double cores) { return std::min(cores, 6.0); }},
    {"locked-part", [](double cores) { return std::min(cores, 6.0); }},
    {"triangle", [](double cores) { return cores * cores / (2 * cores - 1); }, true},
});

void report_shape(const std::string& name, const numbers& got, const numbers& known) {
  report_figure("Shape, " + name,
                fmt::format("{:.2f}; known {:.2f}", fmt::join(got, " "), fmt::join(known, " ")),
                "within 10%", std::ranges::equal(got, known, [](double one, double truth) {
                  return error_of(one, truth) <= 10;
                }));
}

void forecast_shapes(const std::string& runtime, const std::string& program) {
  for (const known_shape& shape : loop_shapes) {
    if (shape.needs_each_team && (runtime == "scheduler" || runtime == "oneTBB")) continue;
    const std::string record =
        fmt::format("OMP_WAIT_POLICY=passive ts-record -o log {} {}", program, shape.name);
    const numbers got = numbers_from(
        shape.needs_each_team
            ? "for p in 4 8 64; do OMP_NUM_THREADS=$p " + record +
                  "; ts-stat --json --cores $p log | jq '.speedup[].expected'; done"
            : record + "; ts-stat --json --cores 4,8,64 log | jq '.speedup[].expected'");
    const numbers known{shape.speedup(4), shape.speedup(8), shape.speedup(64)};
    report_shape(runtime + " " + shape.name, got, known);
  }
}

void sweep_shapes(const std::string& runtime, const std::string& program) {
  for (const known_shape& shape :
       {loop_shapes[0], loop_shapes[1],
        known_shape{"many-pieces", [](double cores) { return cores; }}}) {
    const numbers got = numbers_from(fmt::format(
        "ts-scale --json --cores 16,64 --runs 3 -- {} {} | jq '.speedup[-2:][].expected'", program,
        shape.name));
    const numbers known{shape.speedup(16), shape.speedup(64)};
    report_shape(runtime + " " + shape.name, got, known);
  }
}

/// Coz is told the line, and tries only no speedup and a half. Left to search, it takes far longer.
std::string answer_of_coz(const std::string& program, const std::string& name) {
  const std::string line =
      fmt::format("what_ifs.cpp:$(grep -n \"the target's line\" '{}' | cut -d: -f1)",
                  testing::source("tests/programs/what_ifs.cpp"));
  const testing::outcome result = run_script(fmt::format(
      R"(for speedup in 0 50; do timeout 60 coz run -o $speedup --fixed-line {} --fixed-speedup $speedup --- {} {} 1200 >&2; done
         awk -F '[\t=]' '/^experiment/ {{ time[FILENAME] += $7 }} /^throughput-point/ {{ rounds[FILENAME] += $5 }}
           END {{ printf "%.2f", time[0] / rounds[0] / (time[50] / rounds[50]) }}' 0 50)",
      line, program, name));
  return result.status == 0 && !result.out.empty()
             ? fmt::format("{} in {:.1f} s", result.out, result.seconds)
             : "gave none";
}

void what_if(const std::string& name, const std::string& with_coz) {
  const std::string command = "what-ifs " + name + " 300";
  const auto seconds_of = [](const std::string& script) {
    return [script] { return run_script(script).seconds; };
  };
  const double measured = compare(seconds_of(command), seconds_of(command + " halved"), 3).ratio;
  numbers gains;
  numbers seconds;
  for (int round = 0; round < 3; ++round) {
    const testing::outcome result =
        run_script("ts-record --sample -o log " + command +
                   "; ts-stat --json --what-if target=2 log | jq .what_if.gain");
    gains.push_back(std::stod(result.out));
    seconds.push_back(result.seconds);
  }
  report_figure("What-if, " + name,
                fmt::format("measured {:.2f}; ours {:.2f} in {:.1f} s; coz {}", measured,
                            median_in(gains), median_in(seconds), answer_of_coz(with_coz, name)),
                "within 10%", error_of(median_in(gains), measured) <= 10);
}

} // namespace

void bench_forecast() {
  const testing::scratch folder;
  const auto built_by = [&](const std::string& compiler, const std::string& name,
                            const std::string& source) {
    run_checked(folder, {"sh", "-c",
                         fmt::format("{} -std=c++20 -O2 -o {} '{}'", compiler, name,
                                     testing::source(source))});
    return folder / name;
  };
  forecast_shapes("scheduler", workload("forecast-shapes"));
  forecast_shapes("GCC", built_by("g++ -fopenmp", "by-gcc", "tests/bench/forecast_shapes.cpp"));
  forecast_shapes("Clang",
                  built_by("clang++ -fopenmp", "by-clang", "tests/bench/forecast_shapes.cpp"));
  forecast_shapes("oneTBB", built_by("g++ -DWITH_TBB -Wl,--no-as-needed -ltbb", "by-tbb",
                                     "tests/bench/forecast_shapes.cpp"));
  // Coz can read neither DWARF 5 nor views of locations.
  const std::string with_coz = built_by("g++ -gdwarf-4 -gno-variable-location-views -DWITH_COZ",
                                        "with-coz", "tests/programs/what_ifs.cpp");
  for (const char* name : {"pipeline", "phases", "lock", "pool", "requests"})
    what_if(name, with_coz);
}

void bench_programs() {
  accuracy from_one;
  accuracy from_two;
  for (const std::string program : {"imagemagick",
                                    "graphicsmagick",
                                    "par2",
                                    "msgmerge",
                                    "clustalo",
                                    "primecount",
                                    "cd-hit",
                                    "pigz",
                                    "xz",
                                    "zstd",
                                    "pbzip2",
                                    "lbzip2",
                                    "plzip",
                                    "7z",
                                    "mksquashfs",
                                    "sort",
                                    "pigz-d",
                                    "ffmpeg",
                                    "numpy",
                                    "python",
                                    "db_bench",
                                    "sysbench-mutex",
                                    "sysbench-memory",
                                    "stress-ng",
                                    "java"}) {
    const numbers all = numbers_from(
        fmt::format("'{}' {}", testing::source("tests/bench/forecast-program"), program));
    if (all.size() != 8) {
      report_skipped("Forecast, " + program, "it did not run");
      continue;
    }
    const double truth = (all[0] + all[1]) / 2;
    const double doubt = std::abs(all[0] - truth);
    const std::string of_one = from_one.add(std::span(all).subspan(2), truth, doubt);
    const std::string of_two = from_two.add(std::span(all).subspan(5), truth, doubt);
    report_figure("Forecast, " + program,
                  fmt::format("measured {:.2f} and {:.2f}; from one CPU {}; from two {}", all[0],
                              all[1], of_one, of_two),
                  "repeats within 5%", error_of(all[0], all[1]) <= 5);
  }
  if (from_one.errors.empty()) return;
  from_one.report("from one CPU");
  from_two.report("from two");
}

void bench_scale() {
  const testing::scratch folder;
  const std::string compile =
      fmt::format("g++ -std=c++20 -O2 '{}'", testing::source("tests/bench/forecast_shapes.cpp"));
  run_checked(folder, {"sh", "-c",
                       fmt::format("{0} -fopenmp -o by-openmp && {0} -DWITH_POOL -o by-pool && {0} "
                                   "-DWITH_TBB -o by-tbb -ltbb && '{1}'",
                                   compile, testing::source("tests/bench/foreign-shapes"))});
  for (const std::string runtime : {"openmp", "tbb", "rayon", "go", "pool"})
    sweep_shapes(runtime, folder / ("by-" + runtime));
  const testing::outcome quick =
      run_script("seq 7500000 >numbers; ts-scale -- xz -1 -T0 -kc numbers");
  report_figure("A sweep of xz, which takes about a second",
                fmt::format("{:.1f} s, {} MB", quick.seconds, quick.peak_kib / 1024),
                "20 s, 256 MB",
                quick.status == 0 && quick.seconds <= 20 && quick.peak_kib <= 256L * 1024);
}

void bench_guard() {
  const testing::scratch folder;
  run_checked(folder, {"g++", "-std=c++20", "-O2", "-DWITH_POOL", "-o", "pool",
                       testing::source("tests/bench/forecast_shapes.cpp")});
  const auto sweep = [&](const std::string& options, const std::string& shape) {
    const int status = run_script(fmt::format("{} cd '{}'; ts-scale {} -- ./pool {}",
                                              beside_busy_processes, folder / "", options, shape))
                           .status;
    if (status != 0 && status != 4) throw std::runtime_error("ts-scale failed");
    return status == 4;
  };
  sweep("--cores 16 -o old", "guarded");
  // Each is checked against the sweep of the unchanged program before it.
  const auto alarms_in = [&](int sweeps, const std::string& shape) {
    double alarms = 0;
    for (int each = 0; each < sweeps; ++each) {
      alarms += sweep("--against old -o new", shape) ? 1 : 0;
      if (shape == "guarded") run_checked(folder, {"sh", "-c", "rm -r old && mv new old"});
    }
    return alarms;
  };
  const double false_alarms = alarms_in(50, "guarded");
  report_figure("False alarms in 50 sweeps, beside busy processes", fmt::format("{}", false_alarms),
                "at most 1", false_alarms <= 1);
  const double caught = alarms_in(10, "regressed");
  report_figure("Losses of 20% caught in 10", fmt::format("{}", caught), "at least 9", caught >= 9);
}

} // namespace tscope::bench
