#include "viewer/line_figures.hpp"

#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::viewer {
namespace {

using namespace eventlog;

struct line_sums {
  /// With those in what the line calls.
  weight samples;
  std::uint64_t contended = 0;
  std::uint64_t waited = 0;
  std::uint64_t held = 0;

  [[nodiscard]] std::uint64_t most() const { return std::max({samples.time, waited, held}); }
};

using lines_by_file = std::map<std::string_view, std::map<std::uint32_t, line_sums>>;

void add_samples(lines_by_file& all, const profile& samples) {
  for (const auto& [state, cost] : samples.states) {
    std::set<line_sums*> counted;
    bool is_contended = state.is_contended;
    for (const stack_frame& frame : state.frames) {
      const profiled_function& function = samples.functions[frame.function];
      if (frame.line == 0) continue;
      line_sums& its = all[function.file][frame.line];
      if (counted.insert(&its).second) its.samples += cost;
      if (function.is_own && std::exchange(is_contended, false)) its.contended += cost.samples;
    }
  }
}

std::string time_or_nothing(std::uint64_t time) {
  return time != 0 ? brief_time(time) : "";
}

} // namespace

void write_line_figures(json_writer& json, const run_figures& run, const profile& samples) {
  lines_by_file all;
  add_samples(all, samples);
  const auto at = [&](const site& place) -> line_sums& {
    return all[place.name.file][place.name.line];
  };
  for (const wait_figures& each : run.waits.rows) at(*each.place).waited += each.wait.total;
  for (const lock_figures& lock : run.locks)
    for (const hold_figures& each : lock.holds) at(*each.place).held += each.held;
  all.erase("");

  const auto write_line = [&](const line_sums& its, std::uint64_t most) {
    json.value(its.samples.samples == 0
                   ? ""
                   : percentage(ratio(its.samples.time, samples.total.time)) +
                         (2 * its.contended > its.samples.samples ? ", contended" : ""));
    json.value(time_or_nothing(its.waited)).value(time_or_nothing(its.held));
    json.value(std::round(100 * ratio(its.most(), most)) / 100);
  };
  json.object([&] {
    for (const auto& [file, lines] : all) {
      std::uint64_t most = 0;
      for (const auto& each : lines) most = std::max(each.second.most(), most);
      json.key(file).object([&, &lines = lines] {
        for (const auto& each : lines)
          json.key(std::to_string(each.first)).list([&] { write_line(each.second, most); });
      });
    }
  });
}

} // namespace tscope::viewer
