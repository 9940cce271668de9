#include "reader/file_source.hpp"
#include "reader/scanner.hpp"
#include "tests/bench/measure.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tscope::bench {
namespace {

void start_and_stop() {
  const auto milliseconds = [](const std::string& program) {
    return [=] { return 1e3 * run_checked(testing::scratch(), {workload(program)}).seconds; };
  };
  const comparison result = compare(milliseconds("lifetime-on"), milliseconds("lifetime-off"), 31);
  const double added = result.ours - result.peer;
  report_figure(
      "Start and stop of tracing",
      fmt::format("{:.2f} ms, untraced {:.2f}: {:.2f} ms added", result.ours, result.peer, added),
      "at most 10 ms", added <= 10);
}

void drift() {
  const testing::scratch folder;
  run_checked(folder, {workload("lifetime-on"), "10"});
  const auto source = eventlog::open_file(folder.logs().at(0));
  eventlog::scanner log(*source);
  std::vector<long> leads;
  long messages = 0;
  for (eventlog::event each; log.next(each);)
    if (each.kind == eventlog::id_of("message") && ++messages % 4 == 0)
      leads.push_back(static_cast<long>(each.time) - std::stol(std::string(each.payload())));
  const auto [least, most] = std::ranges::minmax(leads);
  const double parts_per_million = static_cast<double>(most - least) / 1e4;
  report_figure("Times against CLOCK_MONOTONIC, over 10 s",
                fmt::format("the gap varies by {} ns: {:.2f} ppm", most - least, parts_per_million),
                "at most 50 ppm", parts_per_million <= 50);
}

} // namespace

void bench_lifetime() {
  start_and_stop();
  drift();
}

} // namespace tscope::bench
