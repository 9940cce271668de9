#include "analysis/summary/columns.hpp"
#include "analysis/summary/critical_path.hpp"
#include "analysis/summary/evidence_text.hpp"
#include "analysis/summary/forecast_output.hpp"
#include "analysis/summary/time_budget.hpp"
#include "text/units.hpp"
#include "viewer/answers.hpp"

#include <fmt/format.h>

namespace tscope::viewer {
namespace {

using namespace eventlog;

struct term {
  std::string name;
  std::string value;
  std::string lead{};
  /// What the examples are of, unless that is its value.
  std::string about{};
};

struct panel {
  std::string_view id;
  std::string title;
  std::string opening{};
  std::vector<term> terms{};
  std::vector<std::string> notes{};
};

constexpr std::size_t most_terms = 6;

bool has_threads(const run_figures& run) {
  return run.kernel && run.kernel->is_recorded;
}

std::string capitalised(std::string_view word) {
  return static_cast<char>(std::toupper(word.front())) + std::string(word.substr(1));
}

/// For a repair's or a limit's.
std::string lead_for(std::string_view kind, const std::string& name) {
  for (const std::string_view each : {"threads", "turns", "pool"})
    if (kind == each) return lead_to("thread", name);
  for (const std::string_view each : {"tasks", "loop", "serial", "scope"})
    if (kind == each) return lead_to("site", name);
  return kind == "contention" ? lead_to("function", contended_line) : lead_to(kind, name);
}

panel forecast_of(const run_summary& run) {
  panel its{"speedup", "Predicted speedup"};
  if (!run.ahead) return its;
  its.opening = run.ahead->conclusion;
  its.notes = run.ahead->doubts;
  std::ranges::copy(run.ahead->assumptions, std::back_inserter(its.notes));
  return its;
}

void write_points(json_writer& json, const forecast& ahead) {
  json.objects(ahead.by_cores, [&](const expectation& each) {
    json("cores", each.cores)("expected", each.speedup)("low", each.low)("high", each.high);
    json("label", each.speedup ? multiple(*each.speedup) : "?");
    json("text", fmt::format("On {}: {}{}. At most {}.", cores_in_words(each.cores),
                             each.speedup ? multiple(*each.speedup) + " times as fast" +
                                                (each.time ? ", in " + brief_time(*each.time) : "")
                                          : "the log cannot tell",
                             each.is_range() ? fmt::format(", from {} to {}", multiple(each.low),
                                                           multiple(each.high))
                                             : "",
                             multiple(each.most)));
    if (ahead.limit)
      json("lead", lead_for(ahead.limit->kind, ahead.limit->name))("limit", ahead.limit->text);
  });
}

panel repairs_in(const run_summary& run) {
  panel its{"repairs", "Repairs"};
  if (!run.ahead) return its;
  for (const repair& each : run.ahead->best.repairs)
    if (its.terms.size() < most_terms)
      its.terms.push_back(
          {multiple(each.gain) + " x", in_words(each, run), lead_for(each.kind, each.name)});
  if (!its.terms.empty()) its.opening = heading_of_repairs(*run.ahead);
  its.notes = notes_on_repairs(run);
  return its;
}

panel path_of(const run_summary& run) {
  panel its{"critical", "Critical path"};
  if (run.is_of_threads()) {
    for (const group_on_path& each : groups_on_path(run, most_terms))
      its.terms.push_back(
          {percentage(ratio(each.time, run.critical->length)),
           each.name + (each.samples.empty() ? "" : ", in " + top_functions(each.samples, 2, 28)),
           lead_to("thread", each.count == 1 ? each.first->name : each.first->kind)});
    its.notes = {capitalised(states_on_path(run)) + "."};
  }
  if (run.span && !run.fork_sites().empty())
    for (const site* each : run.critical_sites())
      if (its.terms.size() < 2 * most_terms &&
          ratio(each->figures.critical, *run.span) >= threshold::negligible)
        its.terms.push_back({critical_share(run, each->figures.critical), each->name.title,
                             lead_to("site", each->name.title)});
  return its;
}

panel collections_of(const run_summary& run) {
  panel its{"gc", "Garbage collection"};
  const gc_figures& gc = run.gc;
  if (gc.pauses.count == 0) return its;
  its.terms = {{"Pauses", fmt::format("{}, for {} ({})", with_commas(gc.pauses.count),
                                      brief_time(gc.pauses.total),
                                      percentage(run.share_of_run(gc.pauses.total)))},
               {"Mean", brief_time(gc.pauses.mean())},
               {"Longest", brief_time(gc.pauses.most), lead_to("gc", ""),
                "Collections, with the wait for all to stop"},
               {"Limit to speedup", multiple(run.speedup_limit_of_gc().value_or(0))}};
  if (gc.sync.waits.total != 0)
    its.terms.push_back({"Waiting for all to stop", brief_time(gc.sync.waits.total) + ", at most " +
                                                        brief_time(gc.sync.waits.most)});
  for (const auto& [name, bytes] :
       {std::pair{"Allocated", gc.bytes_allocated}, {"Copied", gc.bytes_copied}})
    if (bytes != 0)
      its.terms.push_back({name, fmt::format("{} MB", with_commas((bytes + 500'000) / 1'000'000))});
  return its;
}

panel sparks_of(const run_summary& run) {
  panel its{"sparks", has_threads(run) ? "Tasks" : "Sparks"};
  for (const auto& [count, fate] : fates_of_sparks(run))
    its.terms.push_back({capitalised(fate), with_commas(count)});
  return its;
}

panel account_of(const run_summary& run) {
  panel its{"cpu", "The kernel's account"};
  if (!run.kernel) return its;
  its.terms = {{"CPUs", use_of_cpus(run)}, {"Threads", budget_of(run)}};
  if (run.job.ranks.size() > 1) {
    its.terms.push_back({"Load balance", fmt::format("{:.2f}", run.job.load_balance())});
    its.terms.push_back(
        {"Communication efficiency", fmt::format("{:.2f}", run.job.communication_efficiency())});
  }
  return its;
}

void write_terms(json_writer& json, const std::vector<term>& terms) {
  json.objects(terms, [&](const term& each) {
    json("name", each.name)("value", each.value)("lead", each.lead);
    json("about", each.about.empty() ? each.value : each.about);
  });
}

std::vector<term> figures_of(const run_summary& run) {
  std::vector<term> all{{"Elapsed", brief_time(run.elapsed())}};
  if (run.work.value_or(0) != 0) {
    all.push_back(
        {run.cpus ? "CPUs in use" : "Engines in use",
         fmt::format("{} of {:g}", multiple(ratio(*run.work, run.traced_time())), run.cores())});
    all.push_back({"Work", brief_time(*run.work)});
  }
  if (run.parallelism()) {
    all.push_back({"Span", brief_time(*run.span)});
    if (run.work_under_lock() > *run.span)
      all.push_back({"Under one lock", brief_time(run.work_under_lock())});
    all.push_back({"Parallelism", parallelism_of(run)});
  }
  if (const panel sparks = sparks_of(run); !sparks.terms.empty() && run.sparks.attempted() != 0)
    all.push_back({sparks.title, sparks.terms.front().value});
  if (run.gc.pauses.count != 0)
    all.push_back({"GC", percentage(run.share_of_run(run.gc.pauses.total))});
  return all;
}

} // namespace

void write_source(json_writer& json, const site_name& place) {
  if (place.line != 0) json.key("source").list([&] { json.value(place.file).value(place.line); });
}

void write_header(json_writer& json, const run_summary& run) {
  constexpr std::size_t longest_program = 200;
  json("subtitle", fmt::format("{}{}{} events on {}", run.program.substr(0, longest_program),
                               run.program.empty() ? "" : "  ·  ", with_commas(run.events),
                               run.engines_in_words()));
  write_terms(json.key("figures"), figures_of(run));
  std::size_t number = 0;
  json.key("findings").objects(run.ranked_findings, [&](const finding& each) {
    json("at_stake", brief_time(each.at_stake))("text", each.text);
    json("remedy", each.remedy + (each.command.empty() ? "" : " ") + each.command);
    json("lead", lead_to("finding", std::to_string(++number)));
    write_source(json, each.place != nullptr ? each.place->name : each.code);
  });
}

void write_panels(json_writer& json, const run_summary& run) {
  std::vector all{forecast_of(run),    repairs_in(run), path_of(run),
                  collections_of(run), sparks_of(run),  account_of(run)};
  std::erase_if(all, [](const panel& each) {
    return each.opening.empty() && each.terms.empty() && each.notes.empty();
  });
  json.key("panels").objects(all, [&](const panel& each) {
    json("id", each.id)("title", each.title)("opening", each.opening)("notes", each.notes);
    write_terms(json.key("terms"), each.terms);
    if (each.id == "speedup") write_points(json.key("points"), *run.ahead);
  });
}

} // namespace tscope::viewer
