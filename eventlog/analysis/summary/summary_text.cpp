#include "analysis/summary/summary_text.hpp"

#include "analysis/summary/evidence_text.hpp"
#include "analysis/summary/forecast_output.hpp"
#include "analysis/summary/labelled.hpp"
#include "text/escape.hpp"
#include "text/table.hpp"
#include "text/units.hpp"

#include <fmt/format.h>

namespace tscope::eventlog {
namespace {

std::string findings_of(const run_summary& run, std::size_t most_shown = 4) {
  std::string text = wrapped("", run.verdict, "");
  if (!run.ranked_findings.empty()) text += "\n";
  for (std::size_t index = 0; index < std::min(run.ranked_findings.size(), most_shown); ++index) {
    const finding& each = run.ranked_findings[index];
    const std::string stake =
        each.command.empty() ? " At stake: " + brief_time(each.at_stake) + "." : "";
    text += wrapped(fmt::format("{}. ", index + 1), each.text + " " + each.remedy + stake, "   ");
    // On one line, so that it can be copied.
    if (!each.command.empty()) text += "   " + printable(each.command) + "\n";
  }
  if (run.ranked_findings.size() > most_shown)
    text += fmt::format("And {} more, which --details gives.\n",
                        run.ranked_findings.size() - most_shown);
  return text;
}

void add_times(table& rows, const std::string& label, std::optional<std::uint64_t> first,
               std::optional<std::uint64_t> second) {
  const bool has_both = first.value_or(0) != 0 && second;
  rows.add({label, time_if_known(first), time_if_known(second),
            has_both ? fmt::format("{:+.1f}%", 100 * ratio(*second, *first) - 100) : ""});
}

} // namespace

std::string caveats_of(const run_summary& run, bool has_details) {
  std::string text;
  for (const caveat& each : run.caveats)
    if (has_details || !each.is_routine) text += labelled("Note", each.text);
  return text;
}

std::string overview_of(const run_summary& run, const std::string& name, bool has_details) {
  constexpr std::size_t on_first_screen = 3;
  const std::size_t most = has_details ? ~std::size_t{0} : on_first_screen;
  const std::string part_of_run =
      run.is_whole
          ? ""
          : fmt::format(", from {} to {}", brief_time(run.window.from), brief_time(run.window.to));
  std::string text =
      fmt::format("{}: {} on {}{}{}.\n", printable(name) + part_of_run, brief_time(run.elapsed()),
                  run.engines_in_words(), run.cpus ? " and " + run.cores_in_words() : "",
                  has_details ? ", " + with_commas(run.events) + " events" : "") +
      findings_of(run, most);
  for (const std::string& part :
       {repairs_of(run, most), forecast_text_of(run, has_details),
        (has_details ? details_of(run) : evidence_of(run)) + caveats_of(run, has_details)})
    if (!part.empty()) text += "\n" + part;
  return has_details ? text
                     : text + labelled("More", "ts-stat --details has the figures behind this.");
}

std::string comparison_of(const run_summary& first, const std::string& first_name,
                          const run_summary& second, const std::string& second_name) {
  table rows("lr", {"", first_name, second_name, "change"});
  rows.add({"Engines", std::to_string(first.engines()), std::to_string(second.engines())});
  add_times(rows, "Elapsed", first.elapsed(), second.elapsed());
  add_times(rows, "Work", first.work, second.work);
  add_times(rows, "Span", first.span, second.span);
  rows.add({"Parallelism", parallelism_of(first), parallelism_of(second)});
  for (std::size_t state = 1; state < state_names.size(); ++state)
    if (first.budget.times[state] + second.budget.times[state] != 0)
      add_times(rows,
                "Time " + std::string(state == 1 ? "in " : "") + std::string(state_names[state]),
                first.budget.times[state], second.budget.times[state]);
  rows.add({"Sparks", with_commas(first.sparks.created), with_commas(second.sparks.created)});

  std::map<std::string, std::array<std::uint64_t, 2>> critical;
  for (const site* each : first.critical_sites())
    critical[each->name.title][0] += each->figures.critical;
  for (const site* each : second.critical_sites())
    critical[each->name.title][1] += each->figures.critical;
  for (const auto& [title, times] : critical)
    if (first.span && second.span &&
        std::max(ratio(times[0], *first.span), ratio(times[1], *second.span)) >
            threshold::negligible)
      add_times(rows, "Critical path in " + title, times[0], times[1]);

  std::string text = rows.text();
  if (const auto growth = growth_between(first, second)) text += "\n" + growth_text_of(*growth);
  for (const auto& [run, name] : {std::pair{&first, &first_name}, {&second, &second_name}})
    text += "\n" + printable(*name) + "\n" + caveats_of(*run) + findings_of(*run);
  return text;
}

} // namespace tscope::eventlog
