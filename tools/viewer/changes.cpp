#include "viewer/changes.hpp"

#include "analysis/summary/comparison_output.hpp"
#include "common/measured_log.hpp"
#include "text/units.hpp"
#include "viewer/answers.hpp"
#include "viewer/page.hpp"
#include "viewer/sample_tally.hpp"

#include <fmt/format.h>

namespace tscope::viewer {
namespace {

using namespace eventlog;

struct sampled_log {
  explicit sampled_log(const std::string& path)
      : log(path, {}, {}), samples(log.input().declared()) {
    log.preview([&](const event& each) { samples.preview(each); });
    samples.start({log.meter().window().from}, {.has_times = false, .has_contexts = false});
    log.measure([&](const event& each) { samples.add(each); });
  }

  tools::measured_log log;
  sample_tally samples;
};

struct both_times {
  std::array<double, 2> times{};
  std::string lead;

  [[nodiscard]] double rise() const { return times[1] - times[0]; }
};

using changed_rows = std::map<std::string, both_times>;

/// A sample counts for the innermost function that is the program's own.
void add_functions(changed_rows& all, const profile& samples, std::size_t side) {
  for (const auto& [state, cost] : samples.states) {
    const auto own = std::ranges::find_if(state.frames, [&](const stack_frame& each) {
      return samples.functions[each.function].is_own;
    });
    const std::string& name =
        samples.functions[(own != state.frames.end() ? *own : state.frames.front()).function].name;
    all[name].times.at(side) += static_cast<double>(cost.time);
    all[name].lead = lead_to("function", name);
  }
}

/// An edit moves lines, so waits go by their functions.
void add_waits(changed_rows& all, const run_figures& run, std::size_t side) {
  std::set<std::string> seen;
  for (const wait_figures& each : run.waits.rows) {
    const site_name& place = each.place->name;
    const std::string name =
        std::string(run.reason_of(each)) +
        (place.function.empty() ? at_site(*each.place) : " in " + place.function);
    all[name].times.at(side) += static_cast<double>(each.wait.total);
    if (seen.insert(name).second) all[name].lead = lead_to_waits(each.why, *each.place);
  }
}

void write_columns(json_writer& json, std::initializer_list<std::string_view> headings) {
  json.key("columns").objects(headings, [&](const std::string_view& each) {
    json("heading", each)("is_text", &each == headings.begin());
  });
}

void write_rows(json_writer& json, std::string_view what, const changed_rows& all) {
  std::vector<std::pair<std::string, both_times>> rows(all.begin(), all.end());
  std::ranges::stable_sort(rows, std::greater{},
                           [](const auto& each) { return std::abs(each.second.rise()); });
  rows.resize(std::min(rows.size(), most_table_rows));
  json("id", fmt::format("changed-{}s", what))("title", fmt::format("Changes by {}", what));
  write_columns(json, {what, "before", "after", "change"});
  json.key("rows").objects(rows, [&](const auto& each) {
    const auto [before, after] = each.second.times;
    const double rise = each.second.rise();
    json("cells", std::array{each.first, brief_time(before), brief_time(after),
                             (rise < 0 ? "-" : "+") + brief_time(std::abs(rise))});
    json("keys", std::array<std::optional<double>, 4>{std::nullopt, before, after, rise});
    json("lead", after != 0 ? each.second.lead : "");
  });
}

} // namespace

std::string changes_between(const std::string& before, const std::string& after) {
  if (before == "-" || after == "-")
    throw tools::usage_error("of two logs, neither can be standard input");
  const std::array<sampled_log, 2> runs{sampled_log(before), sampled_log(after)};
  changed_rows functions;
  changed_rows waits;
  for (std::size_t side = 0; side < runs.size(); ++side) {
    add_functions(functions, runs.at(side).samples.all(), side);
    add_waits(waits, runs.at(side).log.summary(), side);
  }
  const table totals =
      eventlog::changes_between(runs[0].log.summary(), before, runs[1].log.summary(), after);
  return as_json([&](json_writer& json) {
    json.object([&] {
      json("heading", fmt::format("What has changed since {}", before));
      runs[0].samples.write(json.key("profile"));
      json.key("tables").list([&] {
        json.object([&] {
          json("id", "changed-totals")("title", "In all");
          write_columns(json, {"", "before", "after", "change", ""});
          json.key("rows").objects(totals.rows(), [&](table::row cells) {
            cells.resize(5);
            json("cells", cells);
          });
        });
        if (!functions.empty()) json.object([&] { write_rows(json, "function", functions); });
        if (!waits.empty()) json.object([&] { write_rows(json, "wait", waits); });
      });
    });
  });
}

} // namespace tscope::viewer
