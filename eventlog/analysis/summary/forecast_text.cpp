#include <fmt/format.h>

#include "analysis/summary/forecast_output.hpp"
#include "analysis/summary/labelled.hpp"
#include "text/units.hpp"

namespace tscope::eventlog {
namespace {

/// In as many tables as it takes to fit the screen.
std::string speedups_of(std::string_view label, std::span<const expectation> all, bool has_bound) {
  constexpr std::size_t most_ranges = 6;
  const bool has_range = std::ranges::any_of(all, &expectation::is_range);
  std::string text;
  while (!all.empty()) {
    const std::size_t shown =
        std::min(all.size(), has_range ? most_ranges : usual_core_counts.size());
    table::row cores{"cores"};
    table::row expected{"expected"};
    table::row range{"range"};
    table::row time{"time"};
    table::row most{"at most"};
    for (const expectation& each : all.first(shown)) {
      cores.push_back(std::to_string(each.cores));
      expected.push_back(each.speedup ? multiple(*each.speedup) : "unknown");
      range.push_back(each.is_range() ? multiple(each.low) + "-" + multiple(each.high) : "");
      time.push_back(each.time ? brief_time(*each.time) : "");
      most.push_back(multiple(each.most));
    }
    table rows("lr", cores);
    rows.add(expected);
    if (has_range) rows.add(range);
    if (all.front().time) rows.add(time);
    if (has_bound) rows.add(most);
    text += labelled(text.empty() ? label : "", rows);
    all = all.subspan(shown);
  }
  return text;
}

/// Unless the user chose them, without those that only repeat the one before or are unknown.
std::span<const expectation> worth_showing(std::span<const expectation> all,
                                           const run_summary& run) {
  if (run.are_counts_chosen) return all;
  constexpr std::size_t ranges_that_show_the_trend = 4;
  if (!run.ahead->slowed_by.empty())
    return all.first(std::min(all.size(), ranges_that_show_the_trend));
  while (!all.empty() && !all.back().speedup) all = all.first(all.size() - 1);
  while (all.size() > 1 && all.back().high < threshold::least_gain * all[all.size() - 2].high)
    all = all.first(all.size() - 1);
  return all;
}

std::string sentences(const std::vector<std::string>& all) {
  std::string text;
  for (const std::string& each : all) text += (text.empty() ? "" : " ") + each;
  return text;
}

constexpr std::size_t longest_name = 80;

std::string with_kind_in(const run_figures& run, std::string_view kind, const std::string& name) {
  return kind == "thread" ? "the " + run.one_in_words(name.substr(0, longest_name))
                          : with_kind(kind, name);
}

} // namespace

std::string with_kind(std::string_view kind, const std::string& name) {
  if (kind == "site" && name == site_table::serial_name) return "serial code";
  return fmt::format("the {} {}", kind == "lock" ? "lock held at" : kind,
                     name.substr(0, longest_name));
}

std::string forecast_text_of(const run_summary& run, bool has_details) {
  if (!run.ahead) return "";
  const forecast& ahead = *run.ahead;
  const std::span<const expectation> shown = worth_showing(ahead.by_cores, run);
  std::string text = speedups_of("Speedup", shown, has_details);
  text += labelled(text.empty() ? "Speedup" : "", ahead.conclusion);
  if (!ahead.doubts.empty() && (has_details || std::ranges::any_of(shown, &expectation::is_range)))
    text += labelled("Range", sentences(ahead.doubts));
  return has_details ? text + labelled("Model", sentences(ahead.assumptions)) : text;
}

std::string heading_of_repairs(const forecast& ahead) {
  return fmt::format("The gain on {}{}, if one of these took half the time:",
                     cores_in_words(ahead.best.cores_of_repairs),
                     ahead.best.do_repairs_grow_pool ? " with as many threads" : "");
}

std::string in_words(const repair& one, const run_figures& run) {
  return one.threads > 1 ? "the " + run.several_in_words(one.threads, one.name)
                         : with_kind_in(run, one.kind, one.name);
}

std::vector<std::string> notes_on_repairs(const run_summary& run) {
  std::vector<std::string> notes;
  if (const std::optional<repair>& hottest = run.ahead->best.hot_in_vain)
    notes.push_back(fmt::format("Making {} faster would gain nothing, though it is the hottest, "
                                "with {} of the work.",
                                with_kind_in(run, hottest->kind, hottest->name),
                                percentage(hottest->share)));
  if (!run.ahead->best.lacking_symbols.empty()) notes.push_back(run.ahead->best.lacking_symbols);
  return notes;
}

std::string repairs_of(const run_summary& run, std::size_t most_shown) {
  if (!run.ahead) return "";
  const std::span<const repair> all = run.ahead->best.repairs;
  table rows("rl", {});
  for (const repair& each : all.first(std::min(all.size(), most_shown)))
    rows.add({multiple(each.gain) + " x", in_words(each, run)});
  std::string text;
  if (rows.has_rows())
    text = labelled("Repairs", heading_of_repairs(*run.ahead)) + labelled("", rows);
  for (const std::string& note : notes_on_repairs(run))
    text += labelled(text.empty() ? "Repairs" : "", note);
  return text;
}

std::string what_if_of(const run_summary& run) {
  std::string changes;
  for (const what_if& each : run.what_ifs)
    changes +=
        fmt::format("{}{} ({} of work) ran {:g} times faster", changes.empty() ? "" : ", and ",
                    each.kind == "site" ? each.name : with_kind_in(run, each.kind, each.name),
                    brief_time(each.work), each.speedup);
  const std::string text = labelled("What if", changes);
  if (!run.ahead || !run.ahead->changed)
    return text + labelled("", "That is unknown, since the span is.");
  const what_if_outcome& changed = *run.ahead->changed;
  return text +
         labelled("Work", fmt::format("{}, span {}, parallelism {}", brief_time(changed.work),
                                      brief_time(changed.span),
                                      multiple(ratio(changed.work, changed.span)))) +
         labelled("Gain",
                  fmt::format("{} times as fast on this run's {}",
                              changed.most_gain > threshold::within_noise * changed.gain
                                  ? multiple(changed.gain) + " to " + multiple(changed.most_gain)
                                  : "about " + multiple(changed.gain),
                              run.cores() < static_cast<double>(run.engines())
                                  ? run.cores_in_words()
                                  : run.engines_in_words())) +
         speedups_of("Speedup", worth_showing(changed.by_cores, run), true) +
         labelled("", "These are against one core, with the work as it is now.");
}

} // namespace tscope::eventlog
