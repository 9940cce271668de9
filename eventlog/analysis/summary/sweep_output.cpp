#include "analysis/summary/sweep_output.hpp"

#include "analysis/summary/forecast_output.hpp"
#include "analysis/summary/labelled.hpp"
#include "analysis/summary/summary_json.hpp"
#include "analysis/summary/summary_text.hpp"

namespace tscope::eventlog {
namespace {

constexpr std::size_t most_listed = 3;

bool is_worth_listing(double speedup_lost, const sweep_point& point) {
  return std::abs(speedup_lost) >= 2 * threshold::negligible * point.cores();
}

std::string how_known(const sweep_point& point) {
  if (!point.measured) return "forecast";
  const double half = (point.spread.back() - point.spread.front()) / 2;
  return half != 0 ? "measured \u00b1" + multiple(half) : "measured";
}

/// Each row adds up to its cores.
std::string table_of_speedups(const sweep& whole) {
  static constexpr auto headings =
      std::to_array<std::string_view>({"serial", "imbalance", "locks", "I/O", "GC", "hand-overs",
                                       "spinning", "grown work", "others"});
  const auto cell = [](double lost) {
    return std::abs(lost) >= threshold::negligible / 2 ? multiple(lost) : "";
  };
  std::vector<loss_kind> kinds = kinds_of_loss_in(whole);
  std::erase(kinds, loss_kind::unexplained);
  table::row heading{"cores", "", "speedup", "range", "time", "lost:"};
  for (const loss_kind each : kinds)
    heading.emplace_back(headings.at(static_cast<std::size_t>(each)));
  heading.emplace_back("rest");
  table rows("rlr", heading);
  for (const sweep_point& point : whole.points) {
    table::row row{std::to_string(point.cores()),
                   how_known(point),
                   (point.measured ? "" : "~") + multiple(point.speedup()),
                   range_of(point),
                   brief_time(whole.elapsed_at(point)),
                   ""};
    double rest = point.cores() - point.speedup();
    for (const loss_kind each : kinds) {
      row.push_back(cell(point.speedup_lost_to(each)));
      rest -= point.speedup_lost_to(each);
    }
    row.push_back(cell(rest));
    rows.add(row);
  }
  return rows.text();
}

std::string losses_at(const sweep_point& point) {
  constexpr std::size_t most_losses = 6;
  table rows("rl", {});
  std::size_t listed = 0;
  for (const loss& each : point.losses())
    if (each.speedup_lost > 0 && is_worth_listing(each.speedup_lost, point) &&
        ++listed <= most_losses)
      rows.add({multiple(each.speedup_lost), loss_in_words(each.kind, each.name)});
  if (!rows.has_rows()) return "";
  return labelled("Losses", fmt::format("Of {} cores, {} are speedup. The rest go to:",
                                        point.cores(), multiple(point.speedup()))) +
         labelled("", rows);
}

std::string repairs_in(const sweep& whole) {
  const best_repairs& best = whole.points[whole.focus].run.replayed->best;
  table rows("rl", {});
  for (const repair& each :
       std::span(whole.repairs).first(std::min(whole.repairs.size(), most_listed)))
    rows.add(
        {multiple(each.gain) + " x",
         each.kind == "contention"
             ? "without the contention for " + each.name
             : "if " +
                   (each.threads > 1 ? fmt::format("the {} threads {}", each.threads, each.name)
                                     : with_kind(each.kind, each.name)) +
                   " took half the time"});
  const std::string text =
      rows.has_rows()
          ? labelled("Repairs",
                     fmt::format("How many times as fast as now it would be on {} cores:",
                                 whole.points[whole.focus].cores())) +
                labelled("", rows)
          : "";
  return best.lacking_symbols.empty()
             ? text
             : text + labelled(text.empty() ? "Repairs" : "", best.lacking_symbols);
}

/// Only threads that run at the same time show what they do to each other.
const std::vector<finding>& findings_in(const sweep& whole) {
  return whole.points[whole.widest_measured].run.findings;
}

} // namespace

std::string headline_of(const sweep& whole) {
  const sweep_point& first = whole.points.front();
  return fmt::format("{}: {} on 1 core. {}", first.run.program, brief_time(first.run.elapsed.value),
                     whole.verdict);
}

std::string range_of(const sweep_point& point) {
  return multiple(point.low) != multiple(point.high)
             ? multiple(point.low) + "-" + multiple(point.high)
             : "";
}

std::vector<loss_kind> kinds_of_loss_in(const sweep& whole) {
  std::vector<loss_kind> kinds;
  for (std::size_t index = 0; index < loss_keys.size(); ++index)
    if (const auto kind = static_cast<loss_kind>(index);
        std::ranges::any_of(whole.points, [&](const sweep_point& each) {
          return is_worth_listing(each.speedup_lost_to(kind), each);
        }))
      kinds.push_back(kind);
  return kinds;
}

std::string causes_of(const sweep& whole) {
  std::string text;
  const std::span<const finding> found = findings_in(whole);
  if (!found.empty())
    text = "Found on " + whole.points[whole.widest_measured].run.width + ":\n" +
           findings_in_words(found.first(std::min(found.size(), most_listed)));
  std::string notes;
  for (const std::string& each : whole.notes) notes += labelled("Note", each);
  for (const std::string& part : {losses_at(whole.points[whole.focus]), repairs_in(whole), notes})
    if (!part.empty()) text += (text.empty() ? "" : "\n") + part;
  return text;
}

std::string text_of(const sweep& whole) {
  const std::string causes = causes_of(whole);
  return wrapped("", headline_of(whole), "") + "\n" + table_of_speedups(whole) +
         (causes.empty() ? "" : "\n" + causes);
}

void write_sweep(json_writer& json, const sweep& whole) {
  json("command", whole.points[whole.widest_measured].run.command)("verdict", whole.verdict);
  json.key("speedup").objects(whole.points, [&](const sweep_point& point) {
    json("cores", point.cores())("measured",
                                 point.measured ? std::optional(point.speedup()) : std::nullopt);
    json("spread", point.measured ? std::optional(point.spread) : std::nullopt);
    json("expected", point.expected.value)("low", point.low)("high", point.high);
    json("time_ns", std::llround(whole.elapsed_at(point)))("work_ns",
                                                           std::llround(point.run.work->value));
    json("threads", point.run.engines)("runs", point.runs);
    json.key("losses").objects(point.losses(), [&](const loss& each) {
      json("kind", loss_keys.at(static_cast<std::size_t>(each.kind)));
      json("name", each.name.empty() ? std::nullopt : std::optional(each.name))("speedup_lost",
                                                                                each.speedup_lost);
    });
  });
  json.key("findings").objects(findings_in(whole), [&](const finding& each) {
    write_finding(json, each);
  });
  json("cores_of_repairs", whole.points[whole.focus].cores());
  json.key("repairs").objects(whole.repairs, [&](const repair& each) { write_repair(json, each); });
  json("notes", whole.notes);
}

} // namespace tscope::eventlog
