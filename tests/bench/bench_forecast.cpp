// The forecast and what-ifs, against real programs, known shapes and coz.
#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fmt/ranges.h>
#include <map>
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

/// Adds its errors by the number of OpenMP's threads in the recording.
void forecast_program(const std::string& program, bool is_openmp, std::map<int, numbers>& errors) {
  const numbers all =
      numbers_from(fmt::format("'{}' {} {}", testing::source("tests/bench/forecast-program"),
                               program, is_openmp ? "1 2" : "2"));
  if (all.size() != (is_openmp ? 20U : 11U)) {
    report_skipped("Forecast, " + program, "it did not run");
    return;
  }
  std::map<int, numbers> forecasts;
  numbers measured;
  for (std::size_t at = 0; at + 3 <= all.size(); at += 3) {
    forecasts[static_cast<int>(all[at])].push_back(all[at + 1]);
    measured.push_back(all[at + 2]);
  }
  const double truth = median_in(measured);
  std::string text = fmt::format("measured {:.2f}", truth);
  for (const auto& [threads, values] : forecasts) {
    errors[threads].push_back(error_of(median_in(values), truth));
    text += fmt::format("; from {} {:.2f} ({:.0f}%)", threads, median_in(values),
                        errors[threads].back());
  }
  report_figure("Forecast, " + program, text, "within 25%", errors[2].back() <= 25);
  const double on_one = all[all.size() - 2];
  report_figure("  its replay over its elapsed time",
                fmt::format("{:.3f} on one CPU, {:.3f} on two", on_one, all.back()), "within 5%",
                std::max(error_of(on_one, 1), error_of(all.back(), 1)) <= 5);
}

void forecast_programs() {
  std::map<int, numbers> errors;
  for (const char* program :
       {"imagemagick", "graphicsmagick", "par2", "msgmerge", "clustalo", "primecount"})
    forecast_program(program, true, errors);
  for (const char* program : {"cd-hit", "pigz", "xz", "zstd", "pbzip2", "lbzip2", "plzip", "7z",
                              "mksquashfs", "sort", "pigz-d", "ffmpeg"})
    forecast_program(program, false, errors);
  for (const auto& [threads, all] : errors)
    report_figure(
        fmt::format("Error, {} programs from {} thread{}", all.size(), threads,
                    threads == 1 ? "" : "s"),
        fmt::format("median {:.1f}%, worst {:.1f}%", median_in(all), std::ranges::max(all)),
        "10% and 25%", median_in(all) <= 10 && std::ranges::max(all) <= 25);
}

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

void forecast_shapes(const std::string& runtime, const std::string& program) {
  for (const known_shape& shape : loop_shapes) {
    if (shape.needs_each_team && runtime == "scheduler") continue;
    const std::string record =
        fmt::format("OMP_WAIT_POLICY=passive ts-record -o log {} {}", program, shape.name);
    const numbers got = numbers_from(
        shape.needs_each_team
            ? "for p in 4 8 64; do OMP_NUM_THREADS=$p " + record +
                  "; ts-stat --json --cores $p log | jq '.speedup[].expected'; done"
            : record + "; ts-stat --json --cores 4,8,64 log | jq '.speedup[].expected'");
    const numbers known{shape.speedup(4), shape.speedup(8), shape.speedup(64)};
    report_figure(fmt::format("Shape, {} {}", runtime, shape.name),
                  fmt::format("{:.2f}; known {:.2f}", fmt::join(got, " "), fmt::join(known, " ")),
                  "within 10%", std::ranges::equal(got, known, [](double one, double truth) {
                    return error_of(one, truth) <= 10;
                  }));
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
  // Coz can read neither DWARF 5 nor views of locations.
  const std::string with_coz = built_by("g++ -gdwarf-4 -gno-variable-location-views -DWITH_COZ",
                                        "with-coz", "tests/programs/what_ifs.cpp");
  for (const char* name : {"pipeline", "phases", "lock", "pool", "requests"})
    what_if(name, with_coz);
  forecast_programs();
}

} // namespace tscope::bench
