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

std::string cpus_of(const run_figures& run) {
  if (!run.cpus) return "";
  return " and " + run.cores_in_words() +
         (run.was_told_of_more() ? fmt::format(", told that there were {}", run.as_cpus) : "");
}

} // namespace

std::string findings_in_words(std::span<const finding> all) {
  std::string text;
  for (std::size_t index = 0; index < all.size(); ++index) {
    const finding& each = all[index];
    const std::string stake =
        each.command.empty() ? " At stake: " + brief_time(each.at_stake) + "." : "";
    text += wrapped(fmt::format("{}. ", index + 1), each.text + " " + each.remedy + stake, "   ");
    // On one line, so that it can be copied.
    if (!each.command.empty()) text += "   " + printable(each.command) + "\n";
  }
  return text;
}

std::string findings_of(const run_summary& run, std::size_t most_shown) {
  const std::span<const finding> all = run.ranked_findings;
  std::string text = wrapped("", run.verdict, "") + (all.empty() ? "" : "\n") +
                     findings_in_words(all.first(std::min(all.size(), most_shown)));
  if (all.size() > most_shown)
    text += fmt::format("And {} more, which --details gives.\n", all.size() - most_shown);
  return text;
}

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
  std::string text = fmt::format("{}: {} on {}{}{}.\n", printable(name) + part_of_run,
                                 brief_time(run.elapsed()), run.engines_in_words(), cpus_of(run),
                                 has_details ? ", " + with_commas(run.events) + " events" : "") +
                     findings_of(run, most);
  for (const std::string& part :
       {repairs_of(run, most), forecast_text_of(run, has_details),
        (has_details ? details_of(run) : evidence_of(run)) + caveats_of(run, has_details)})
    if (!part.empty()) text += "\n" + part;
  return has_details ? text
                     : text + labelled("More", "ts-stat --details has the figures behind this.");
}

} // namespace tscope::eventlog
